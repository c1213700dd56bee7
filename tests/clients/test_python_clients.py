"""The Python Connect client, grpcio, and a client generated from the OpenAPI description, each with its defaults."""

import os
import unittest

import grpc
from campaignledger.v1.exchange_service_connect import ExchangeServiceClientSync
from campaignledger.v1.exchange_service_pb2 import ExportRollsRequest
from campaignledger.v1.ledger_service_connect import LedgerServiceClientSync
from campaignledger.v1.ledger_service_pb2 import GetStateRequest, WatchEventsRequest
from campaignledger.v1.ledger_service_pb2_grpc import LedgerServiceStub
from connectrpc.errors import ConnectError
from connectrpc.protocol import ProtocolType
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status
from ledger_openapi import AuthenticatedClient, models
from ledger_openapi.api.ledger_service import execute, get_state, list_events

URL, TOKEN = os.environ["URL"], os.environ["TOKEN"]
HEADERS = {"authorization": f"Bearer {TOKEN}"}
CAMPAIGN = "harbour-lights"


class Clients(unittest.TestCase):
    def test_connect(self) -> None:
        for options in ({}, {"protocol": ProtocolType.GRPC_WEB}):
            with self.subTest(options), LedgerServiceClientSync(URL, **options) as ledger:
                state = ledger.get_state(GetStateRequest(campaign=CAMPAIGN), headers=HEADERS)
                self.assertEqual(state.name, "Harbour Lights")
                exchange = ExchangeServiceClientSync(URL, **options)
                pieces = exchange.export_rolls(ExportRollsRequest(campaign=CAMPAIGN), headers=HEADERS)
                self.assertIn(b"task/writ", b"".join(piece.data for piece in pieces))
                with self.assertRaises(ConnectError) as refused:
                    ledger.get_state(GetStateRequest(campaign="nowhere"), headers=HEADERS)
                info = ErrorInfo.FromString(refused.exception.details[0].message_bytes)
                self.assertEqual(info.reason, "UNKNOWN_CAMPAIGN")

    def test_grpcio(self) -> None:
        metadata = tuple(HEADERS.items())
        for options in ({}, {"compression": grpc.Compression.Gzip}):
            with self.subTest(options), grpc.insecure_channel(URL.removeprefix("http://"), **options) as channel:
                ledger = LedgerServiceStub(channel)
                state = ledger.GetState(GetStateRequest(campaign=CAMPAIGN), metadata=metadata)
                self.assertEqual(state.name, "Harbour Lights")
                watch = ledger.WatchEvents(WatchEventsRequest(campaign=CAMPAIGN), metadata=metadata)
                self.assertEqual([next(watch).event.sequence for _ in range(3)], [1, 2, 3])
                watch.cancel()
                with self.assertRaises(grpc.RpcError) as refused:
                    ledger.GetState(GetStateRequest(campaign="nowhere" * 9), metadata=metadata)
                info = ErrorInfo.FromString(rpc_status.from_call(refused.exception).details[0].value)
                self.assertEqual(info.reason, "UNKNOWN_CAMPAIGN")

    def test_openapi(self) -> None:
        with AuthenticatedClient(base_url=URL, token=TOKEN) as client:
            command = models.Command(advance_time=models.AdvanceTime(days=1))
            answer = execute.sync(client=client, body=models.ExecuteRequest(campaign="ring-station", command=command))
            self.assertEqual(answer.events[0].time_advanced.days, 1)
            state = get_state.sync(client=client, body=models.GetStateRequest(campaign=CAMPAIGN))
            self.assertEqual(state.rule_set, models.RuleSet.RULE_SET_TRUST)
            page = list_events.sync(client=client, body=models.ListEventsRequest(campaign=CAMPAIGN, page_size=1000))
            self.assertEqual(page.events[-1].sequence, state.sequence)
            refusal = get_state.sync(client=client, body=models.GetStateRequest(campaign="nowhere"))
            self.assertEqual(refusal.reason, "UNKNOWN_CAMPAIGN")
