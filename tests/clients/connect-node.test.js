// connect-node on each of its protocols and HTTP versions.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Code, createClient } from "@connectrpc/connect";
import { compressionGzip, createConnectTransport, createGrpcTransport, createGrpcWebTransport } from "@connectrpc/connect-node";

import { ExchangeService } from "./gen/js/campaignledger/v1/exchange_service_pb.js";
import { LedgerService } from "./gen/js/campaignledger/v1/ledger_service_pb.js";

const campaign = "harbour-lights";
const signed = { headers: { authorization: `Bearer ${process.env.TOKEN}` } };
// gRPC itself has no HTTP/1.1.
const transports = [
  ["Connect", createConnectTransport, "1.1"],
  ["Connect", createConnectTransport, "2"],
  ["gRPC-Web", createGrpcWebTransport, "1.1"],
  ["gRPC-Web", createGrpcWebTransport, "2"],
  ["gRPC", createGrpcTransport, "2"],
];
const settings = { "its defaults": {}, JSON: { useBinaryFormat: false }, gzip: { sendCompression: compressionGzip, compressMinBytes: 0 } };

const refused = (code, reason) => (error) => error.code === code && Buffer.from(error.details[0].value).includes(reason);

for (const [protocol, create, httpVersion] of transports) {
  for (const [name, options] of Object.entries(settings)) {
    test(`${protocol} over HTTP/${httpVersion}, with ${name}`, async () => {
      const transport = create({ baseUrl: process.env.URL, httpVersion, ...options });
      const [ledger, exchange] = [LedgerService, ExchangeService].map((service) => createClient(service, transport));

      // A connection that the server closes too soon fails only some calls.
      for (let round = 0; round < 40; round++) {
        assert.equal((await ledger.getState({ campaign }, signed)).name, "Harbour Lights");
        await assert.rejects(ledger.getState({ campaign }), refused(Code.Unauthenticated, "INVALID_TOKEN"));
      }
      const command = { kind: { case: "addNote", value: { text: name } } };
      const { sequence } = await ledger.execute({ campaign, command }, signed);
      await assert.rejects(ledger.getState({ campaign: "nowhere" }, signed), refused(Code.NotFound, "UNKNOWN_CAMPAIGN"));

      const stop = new AbortController();
      const watch = (request) => ledger.watchEvents(request, { ...signed, signal: stop.signal })[Symbol.asyncIterator]().next();
      const { value } = await watch({ campaign, afterSequence: sequence - 1n, byAction: true });
      assert.match(value.action.paragraphs[0].story, new RegExp(name));
      await assert.rejects(watch({ campaign, afterSequence: 9999n }), refused(Code.NotFound, "UNKNOWN_EVENT"));
      stop.abort();

      const pieces = [];
      for await (const { data } of exchange.exportArchive({ campaign }, signed)) pieces.push({ campaign: "copy", dryRun: true, data });
      const imported = await exchange.importArchive((async function* () { yield* pieces; })(), signed);
      assert.equal(imported.campaign.sequence, sequence);
    });
  }
}
