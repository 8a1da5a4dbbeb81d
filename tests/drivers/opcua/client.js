// node-opcua as a peer: node client.js URL FOLDER [USER PASSWORD]. Prints one JSON object a line.
const ua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

const [url, folder, userName, password] = process.argv.slice(2);
const say = (what) => console.log(JSON.stringify(what));

async function browse(session, nodeId, found) {
  const { references } = await session.browse({
    nodeId, referenceTypeId: "HierarchicalReferences", includeSubtypes: true, resultMask: 63,
  });
  for (const child of references.filter((each) => each.nodeId.namespace === 2)) {
    if (child.nodeClass === ua.NodeClass.Variable) {
      found[child.nodeId.value] = (await session.read({ nodeId: child.nodeId })).value.value;
    }
    await browse(session, child.nodeId, found);
  }
  return found;
}

async function main() {
  const client = ua.OPCUAClient.create({
    securityMode: userName ? "SignAndEncrypt" : "None",
    securityPolicy: userName ? "Basic256Sha256" : "None",
    connectionStrategy: { maxRetry: 0 },
    clientCertificateManager: new OPCUACertificateManager({
      rootFolder: folder, automaticallyAcceptUnknownCertificate: true,
    }),
  });
  await client.connect(url);
  const session = await client.createSession(
    userName ? { type: ua.UserTokenType.UserName, userName, password } : undefined,
  );
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 50, publishingEnabled: true,
  });
  const events = await subscription.monitor(
    { nodeId: "i=2253", attributeId: ua.AttributeIds.EventNotifier },
    { queueSize: 10, filter: ua.constructEventFilter(["EventType", "2:PartId", "2:Verdict"]) },
    ua.TimestampsToReturn.Both,
  );
  const heard = new Promise((resolve) => events.once("changed", resolve));
  say({ subscribed: true });
  const event = (await heard).map((field) => String(field.value));
  const write = await session.write({
    nodeId: "ns=2;s=VisionSystem.State",
    attributeId: ua.AttributeIds.Value,
    value: { value: { dataType: "String", value: "x" } },
  });
  say({ event, write: write.name, values: await browse(session, "ObjectsFolder", {}) });
}

main().then(() => process.exit(0), (error) => { console.error(error); process.exit(1); });
