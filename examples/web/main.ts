// Shows a player's contacts, and keeps them current from WatchEvents.

import { Code, ConnectError, createClient, type Interceptor, type Transport } from "@connectrpc/connect";
import { createConnectTransport, createGrpcWebTransport } from "@connectrpc/connect-web";

import { AccessService } from "./gen/campaignledger/v1/access_service_pb";
import { LedgerService } from "./gen/campaignledger/v1/ledger_service_pb";
import type { GetStateResponse } from "./gen/campaignledger/v1/state_pb";

const form = document.forms[0];
const status = document.querySelector("[role=status]") as HTMLElement;

/** Names and stories are what people typed, so they are set as text and never as HTML. */
function item(text: string): HTMLLIElement {
  return Object.assign(document.createElement("li"), { textContent: text });
}

function draw(state: GetStateResponse, characters: string[]): void {
  const name = (id: string): string => state.npcs.find((npc) => npc.id === id)?.name ?? id;
  const rows = [...state.relationships, ...state.connections].filter((row) => characters.length === 0 || characters.includes(row.character));
  const lines = rows.map((row) => `${name(row.npc)}: ${"trust" in row ? `Trust ${row.trust}` : `level ${row.level}`}`);
  document.getElementById("contacts")?.replaceChildren(...lines.map(item));
  status.textContent = `${state.name}, ${state.date}`;
}

async function watch(transport: Transport): Promise<void> {
  const ledger = createClient(LedgerService, transport);
  const { campaign, characters } = await createClient(AccessService, transport).whoAmI({});
  // With `asTable` even a GM's token shows no secret, so this page can go on a shared screen.
  const view = { campaign, asTable: true };
  let afterSequence: bigint | undefined;
  for (;;) {
    try {
      const state = await ledger.getState(view);
      draw(state, characters);
      // After a break, the stream resumes from the last action seen, so none is missed or shown twice.
      afterSequence ??= state.sequence;
      for await (const { action, head } of ledger.watchEvents({ ...view, afterSequence, byAction: true })) {
        afterSequence = action?.lastSequence ?? afterSequence;
        for (const { story } of action?.paragraphs ?? []) document.getElementById("feed")?.append(item(story));
        if (action?.lastSequence === head) draw(await ledger.getState(view), characters);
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
