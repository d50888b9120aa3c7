"""Metrics and reflection."""

from queue import Queue
from urllib.request import ProxyHandler, build_opener

from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from prometheus_client.parser import text_string_to_metric_families
from support import wait_for

import morphlm
from morphlm.v1 import language_model_pb2 as messages


def scrape(server):
    with build_opener(ProxyHandler({})).open(server.metrics_url) as page:
        families = text_string_to_metric_families(page.read().decode())
    return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}


def test_metrics_count_requests_and_one_cache_for_all_clients(serve, mlm, sentences, stub_of, status_of):
    server = serve({"m": mlm}, metrics="127.0.0.1:0", cache_mb=32)
    morphlm.load(server.addresses["m"]).score(sentences[0])
    first = scrape(server)
    morphlm.load(server.addresses["m"]).score(sentences[0])
    assert status_of(stub_of(server.addresses["m"]).Describe, messages.ModelRequest(model="intruder")) == "NOT_FOUND"
    second = scrape(server)
    assert second["morphlm_cache_misses_total",] == first["morphlm_cache_misses_total",] > 0
    assert second["morphlm_cache_hits_total",] > first["morphlm_cache_hits_total",]
    assert second["morphlm_cache_bytes",] == 32 << 20
    assert second["morphlm_requests_total", "OK", "ScoreSentences"] == 2
    assert second["morphlm_request_seconds_count", "ScoreSentences", "m"] == 2
    assert second["morphlm_requests_total", "Describe", "NOT_FOUND"] == 1
    assert "intruder" not in str(second)


def test_metrics_count_streams_and_refusals(serve, mlm, stub_of, status_of):
    server = serve({"m": mlm}, metrics="127.0.0.1:0", token="t")
    stub, requests, token = stub_of(server.addresses["m"]), Queue(), [("authorization", "bearer t")]
    stream = stub.StreamNgrams(iter(requests.get, None), metadata=token)
    for _ in range(3):
        requests.put(messages.NgramsRequest(words=[b"na"], lengths=[1]))
        next(stream)
    assert status_of(stub.Describe, messages.ModelRequest()) == "UNAUTHENTICATED"
    page = scrape(server)
    requests.put(None)
    assert (page["morphlm_streams_open",], page["morphlm_requests_active",]) == (1, 0)
    assert page["morphlm_requests_total", "OK", "StreamNgrams"] == 3
    assert page["morphlm_request_seconds_bucket", "+Inf", "StreamNgrams", "m"] == 3
    assert page["morphlm_requests_total", "Describe", "UNAUTHENTICATED"] == 1


def test_replicas_share_the_load(serve, mlm):
    servers = [serve({"m": mlm}, metrics="127.0.0.1:0") for _ in range(2)]
    model = morphlm.load(f"grpc://{','.join(server.addresses['m'].split('/')[2] for server in servers)}")

    def both_have_answered():
        model.score("na .")
        return all(scrape(server).get(("morphlm_requests_total", "OK", "ScoreSentences"), 0) > 1 for server in servers)

    wait_for(both_have_answered)


def test_reflection_describes_the_service(server, channel_to):
    database = ProtoReflectionDescriptorDatabase(channel_to(server.addresses["kn"]))
    assert {"morphlm.v1.LanguageModel", "grpc.health.v1.Health"} <= set(database.get_services())
    service = DescriptorPool(database).FindServiceByName("morphlm.v1.LanguageModel")
    assert "sentences" in service.methods_by_name["ScoreSentences"].input_type.fields_by_name
