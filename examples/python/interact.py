"""Records an interaction over gRPC, as a GM's own tool would, and prints what the table may read of it."""

import argparse
import json
import os
import sys
import uuid
from typing import cast
from urllib.parse import urlsplit

import grpc
from campaignledger.v1 import ledger_service_pb2 as api
from campaignledger.v1.commands_pb2 import Command
from campaignledger.v1.dice_pb2 import TableDice
from campaignledger.v1.ledger_service_pb2_grpc import LedgerServiceStub
from campaignledger.v1.trust_commands_pb2 import RecordInteraction
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

SIGNED = (("authorization", f"Bearer {os.environ.get('CAMPAIGN_LEDGER_TOKEN', '')}"),)
# Every try has the same request id, so the dice are rolled once however often it is sent.
RETRY = {"maxAttempts": 5, "initialBackoff": "0.5s", "maxBackoff": "4s", "backoffMultiplier": 2}
CALLS = {"name": [{}], "timeout": "20s", "retryPolicy": RETRY | {"retryableStatusCodes": ["UNAVAILABLE"]}}


def connect(url: str) -> grpc.Channel:
    parts, options = urlsplit(url), [("grpc.service_config", json.dumps({"methodConfig": [CALLS]}))]
    if parts.scheme == "https":
        return grpc.secure_channel(parts.netloc, grpc.ssl_channel_credentials(), options)
    return grpc.insecure_channel(parts.netloc, options)


def printable(text: str) -> str:
    """Stories hold what people typed, which must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def interact(ledger: LedgerServiceStub, args: argparse.Namespace) -> None:
    def id_of(kind: str, text: str) -> str:
        found = ledger.ResolveName(
            api.ResolveNameRequest(campaign=args.campaign, kind=kind, text=text), metadata=SIGNED
        )
        return str(found.id or sys.exit(printable(found.problem)))

    character, npc = id_of("NAME_KIND_CHARACTER", args.character), id_of("NAME_KIND_NPC", args.npc)
    interaction = RecordInteraction(character=character, npc=npc, note=args.note, profound=args.profound)
    request = api.ExecuteRequest(
        campaign=args.campaign,
        command=Command(record_interaction=interaction),
        table_dice=[] if args.roll is None else [TableDice(roll="character", faces=[args.roll])],
        request_id=str(uuid.uuid4()),
        narrate=True,
        as_table=True,
    )
    for event in ledger.Execute(request, metadata=SIGNED).events:
        if event.story:
            print(printable(f"#{event.sequence} {event.story}"))


parser = argparse.ArgumentParser(description=__doc__, epilog="Set CAMPAIGN_LEDGER_TOKEN to a GM's token.")
for name in ("campaign", "character", "npc", "note"):
    parser.add_argument(name)
parser.add_argument("--profound", action="store_true")
parser.add_argument("--roll", type=int, help="the character's physical d20")
try:
    with connect(os.environ.get("CAMPAIGN_LEDGER_URL", "http://127.0.0.1:7420")) as channel:
        interact(LedgerServiceStub(channel), parser.parse_args())
except grpc.RpcError as error:
    # A program should branch on the refusal's stable name, and not on its message.
    status = rpc_status.from_call(cast(grpc.Call, error))
    reason = ErrorInfo.FromString(status.details[0].value).reason if status else error.code().name
    sys.exit(printable(f"{reason}: {error.details()}"))
