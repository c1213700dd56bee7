"""Records an interaction over gRPC, as a GM's own tool would, and prints what came of it."""

import argparse
import os
import sys
import time
import uuid
from typing import cast
from urllib.parse import urlsplit

import grpc
from campaignledger.v1.commands_pb2 import Command
from campaignledger.v1.dice_pb2 import TableDice
from campaignledger.v1.ledger_service_pb2 import ExecuteRequest, ExecuteResponse
from campaignledger.v1.ledger_service_pb2_grpc import LedgerServiceStub
from campaignledger.v1.trust_commands_pb2 import RecordInteraction
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

RETRIED = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)


def connect(url: str) -> grpc.Channel:
    parts = urlsplit(url)
    if parts.scheme == "https":
        return grpc.secure_channel(parts.netloc, grpc.ssl_channel_credentials())
    return grpc.insecure_channel(parts.netloc)


def execute(ledger: LedgerServiceStub, request: ExecuteRequest, token: str) -> ExecuteResponse:
    """Every try has the same request id, so the dice are rolled once however often it is sent."""
    waits = [0.25, 0.5, 1, 2, 4]
    while True:
        try:
            answer: ExecuteResponse = ledger.Execute(
                request, metadata=[("authorization", f"Bearer {token}")], timeout=10
            )
            return answer
        except grpc.RpcError as error:
            if error.code() not in RETRIED or not waits:
                raise
            time.sleep(waits.pop(0))


def reason_of(error: grpc.RpcError) -> str:
    """The refusal's stable name, which is what a program should branch on."""
    status, info = rpc_status.from_call(cast(grpc.Call, error)), ErrorInfo()
    if status is not None and any(detail.Unpack(info) for detail in status.details):
        return str(info.reason)
    return str(error.code().name)


def printable(text: str) -> str:
    """Stories hold what people typed, which must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Set CAMPAIGN_LEDGER_TOKEN to a GM's token.")
    for name in ("campaign", "character", "npc", "note"):
        parser.add_argument(name)
    parser.add_argument("--profound", action="store_true")
    parser.add_argument("--roll", type=int, help="the character's physical d20")
    args = parser.parse_args()

    interaction = RecordInteraction(character=args.character, npc=args.npc, note=args.note, profound=args.profound)
    request = ExecuteRequest(
        campaign=args.campaign,
        command=Command(record_interaction=interaction),
        table_dice=[] if args.roll is None else [TableDice(roll="character", faces=[args.roll])],
        request_id=str(uuid.uuid4()),
        narrate=True,
    )
    with connect(os.environ.get("CAMPAIGN_LEDGER_URL", "http://127.0.0.1:7420")) as channel:
        try:
            answer = execute(LedgerServiceStub(channel), request, os.environ.get("CAMPAIGN_LEDGER_TOKEN", ""))
        except grpc.RpcError as error:
            print(printable(f"{reason_of(error)}: {error.details()}"), file=sys.stderr)
            return 1
    for event in answer.events:
        if event.story:
            print(printable(f"#{event.sequence} {event.story}"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
