"""The station's vocabulary and rules. Nothing here touches a file or a device."""
