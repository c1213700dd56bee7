// Shows a player's contacts, and keeps them current from WatchEvents.

import { Code, ConnectError, createClient, type Interceptor, type Transport } from "@connectrpc/connect";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";

import { AccessService } from "./gen/campaignledger/v1/access_service_pb";
import { LedgerService } from "./gen/campaignledger/v1/ledger_service_pb";
import { ConnectionStatus, type GetStateResponse, RelationshipStatus } from "./gen/campaignledger/v1/state_pb";

const form = document.forms[0];
const status = document.querySelector("[role=status]") as HTMLElement;

/** Names and stories are what people typed, so they are set as text and never as HTML. */
function item(text: string): HTMLLIElement {
  return Object.assign(document.createElement("li"), { textContent: text });
}

function draw(state: GetStateResponse, characters: string[]): void {
  const name = (id: string): string => state.npcs.find((npc) => npc.id === id)?.name ?? id;
  const isMine = (row: { character: string }): boolean => characters.length === 0 || characters.includes(row.character);
  const relationships = state.relationships
    .filter(isMine)
    .map((row) => `${name(row.npc)}: Trust ${row.trust}, ${RelationshipStatus[row.status].toLowerCase()}`);
  const connections = state.connections
    .filter(isMine)
    .map((row) => `${name(row.npc)}: level ${row.level}, ${ConnectionStatus[row.status].toLowerCase()}`);
  document.getElementById("contacts")?.replaceChildren(...[...relationships, ...connections].map(item));
  status.textContent = `${state.name}, ${state.date}`;
}

async function watch(transport: Transport): Promise<void> {
  const ledger = createClient(LedgerService, transport);
  const { campaign, characters } = await createClient(AccessService, transport).whoAmI({});
  let afterSequence: bigint | undefined;
  for (;;) {
    try {
      const state = await ledger.getState({ campaign });
      draw(state, characters);
      // After a break, the stream resumes from the last event seen, so none is missed or shown twice.
      afterSequence ??= state.sequence;
      for await (const { event, head } of ledger.watchEvents({ campaign, afterSequence, narrate: true })) {
        if (event === undefined) continue; // A keep-alive.
        afterSequence = event.sequence;
        if (event.story) document.getElementById("feed")?.append(item(event.story));
        if (event.sequence === head) draw(await ledger.getState({ campaign }), characters);
      }
    } catch (error) {
      const final = [Code.Unauthenticated, Code.PermissionDenied, Code.NotFound, Code.InvalidArgument];
      if (final.includes(ConnectError.from(error).code)) throw error;
    }
    status.textContent = "Reconnecting…";
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}

form.addEventListener("submit", (event: SubmitEvent): void => {
  event.preventDefault();
  const typed = new FormData(form);
  const authorize: Interceptor = (next) => (request) => {
    request.header.set("Authorization", `Bearer ${String(typed.get("token")).trim()}`);
    return next(request);
  };
  const create = typed.get("protocol") === "gRPC-Web" ? createGrpcWebTransport : createConnectTransport;
  form.hidden = true;
  watch(create({ baseUrl: String(typed.get("url")), interceptors: [authorize] })).catch((error: unknown): void => {
    status.textContent = ConnectError.from(error).message;
    form.hidden = false;
  });
});
