"""The rows, in order."""

from drills.checklist.row import Row
from drills.checklist.rows import leaks, loops, nodes, outage, privacy, records, tools

ROWS = [
    Row(1, "a tool behind a delaying proxy, at 5 s and then for ever", tools.delayed, "no_time_out"),
    Row(2, "blurred PDFs", records.blurred, "no_doubt_of_pages", is_ocr=True),
    Row(3, "requests delivered twice by RabbitMQ", nodes.delivered_twice, "no_claims"),
    Row(4, "the model returns malformed calls", loops.malformed, "no_call_checks"),
    Row(5, "ReAct runs of every kind", loops.logged, "no_loop_trace"),
    Row(6, "agent loops after warming up", leaks.looped, "no_release"),
    Row(7, "Consul is stopped", nodes.without_consul, "no_static_list"),
    Row(8, "a long scanned PDF", records.long, "no_paging", is_ocr=True),
    Row(9, "the model is stopped", outage.without_model, "no_model_free_path"),
    Row(10, "a node of protocol 2 meets a server of protocol 1", nodes.newer_protocol, "no_version_check"),
    Row(11, "an agent answers 503, then 400", tools.refused, "no_sorting_of_statuses"),
    Row(12, "ID, card and phone numbers in requests and outputs", privacy.personal_numbers, "no_masking"),
]
