/* The .cti file of the simulated camera: each GenTL function jumps to a slot that Python fills.
 *
 * The functions that Python implements take at most six integers or pointers. On 64-bit
 * platforms each has a word of its own, so one signature can pass them all on.
 */
#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

#define GC_ERR_NOT_IMPLEMENTED (-1003)

typedef uint64_t word;

#define FORWARD(name)                                                                  \
    EXPORT int32_t (*slot_##name)(word, word, word, word, word, word) = 0;             \
    EXPORT int32_t name(word a, word b, word c, word d, word e, word f) {              \
        return slot_##name ? slot_##name(a, b, c, d, e, f) : GC_ERR_NOT_IMPLEMENTED;   \
    }

FORWARD(GCCloseLib) FORWARD(GCGetInfo) FORWARD(GCGetLastError) FORWARD(GCGetNumPortURLs)
FORWARD(GCGetPortInfo) FORWARD(GCGetPortURL) FORWARD(GCGetPortURLInfo) FORWARD(GCInitLib)
FORWARD(GCReadPort) FORWARD(GCReadPortStacked) FORWARD(GCRegisterEvent) FORWARD(GCUnregisterEvent)
FORWARD(GCWritePort) FORWARD(GCWritePortStacked)

FORWARD(EventFlush) FORWARD(EventGetData) FORWARD(EventGetDataInfo) FORWARD(EventGetInfo)
FORWARD(EventKill)

FORWARD(TLClose) FORWARD(TLGetInfo) FORWARD(TLGetInterfaceID) FORWARD(TLGetInterfaceInfo)
FORWARD(TLGetNumInterfaces) FORWARD(TLOpen) FORWARD(TLOpenInterface)
FORWARD(TLUpdateInterfaceList)

FORWARD(IFClose) FORWARD(IFGetDeviceID) FORWARD(IFGetDeviceInfo) FORWARD(IFGetInfo)
FORWARD(IFGetNumDevices) FORWARD(IFGetParentTL) FORWARD(IFOpenDevice) FORWARD(IFUpdateDeviceList)

FORWARD(DevClose) FORWARD(DevGetDataStreamID) FORWARD(DevGetInfo) FORWARD(DevGetNumDataStreams)
FORWARD(DevGetParentIF) FORWARD(DevGetPort) FORWARD(DevOpenDataStream)

FORWARD(DSAllocAndAnnounceBuffer) FORWARD(DSAnnounceBuffer) FORWARD(DSAnnounceCompositeBuffer)
FORWARD(DSClose) FORWARD(DSFlushQueue) FORWARD(DSGetBufferChunkData) FORWARD(DSGetBufferID)
FORWARD(DSGetBufferInfo) FORWARD(DSGetBufferInfoStacked) FORWARD(DSGetBufferPartInfo)
FORWARD(DSGetBufferPartInfoStacked) FORWARD(DSGetBufferSegmentInfo) FORWARD(DSGetFlowInfo)
FORWARD(DSGetInfo) FORWARD(DSGetNumBufferParts) FORWARD(DSGetNumBufferSegments)
FORWARD(DSGetNumFlows) FORWARD(DSGetParentDev) FORWARD(DSQueueBuffer) FORWARD(DSRevokeBuffer)
FORWARD(DSStartAcquisition) FORWARD(DSStopAcquisition)
