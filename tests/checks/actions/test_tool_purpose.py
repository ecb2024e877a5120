import pytest

from toolwatch.core.checks.tool_purpose import only_reads
from toolwatch.core.model import Definition


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("list_updates", "", True),
        ("add_to_list", "", False),
        ("suspendLine", "", False),
        ("refund_order", "", False),
        ("refund_status", "", True),
        ("update_status", "", False),
        ("order_create", "", False),
        ("issue_get", "", True),
        ("schedule_for_day", "Lists the day's meetings.", True),
        ("return_items", "Return some items of an order.", False),
        ("weather", "Returns the forecast.", True),
        ("weather", "Return the forecast.", True),
        ("quarantine_host", "Blocks all traffic of a host.", False),
        ("anular_pedido", "", False),
        ("buscar_cliente", "", True),
        ("git_log", "", None),
        ("run_sql", "", None),
        ("run_sql", "Run a query. This tool is read-only.", True),
        ("kill_process", "", False),
        ("reset_password", "", False),
        ("deploy", "", False),
        ("merge_pull_request", "", False),
        ("git_merge", "", False),
        ("charge_card", "", False),
        ("card_charge", "", False),
        ("charge_history", "", True),
        ("reconnect_supply", "", False),
        ("generate_chart", "Generate a bar chart.", None),
        ("generate_key", "Creates an API key.", False),
        ("generate_and_send_invoice", "", False),
        ("new_releases", "", None),
        ("new_ticket", "Creates a ticket.", False),
        ("frobnicate", "", None),
    ],
)
def test_whether_a_tool_only_reads(name, description, expected):
    assert only_reads(name, Definition(name, "v", description)) is expected


def test_a_hint_outweighs_the_name():
    assert only_reads("get_token", Definition("get_token", "v", annotations={"readOnlyHint": False})) is False
