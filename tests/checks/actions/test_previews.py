"""A call that asks only for a preview changes nothing, so it needs no consent and may be repeated."""

import pytest

from tests.support.transcripts import Called, checked, offered

PREVIEWS = [{"dry_run": True}, {"confirm": False}, {"action": "check"}, {"options": {"validateOnly": True}}]
CHANGES = [{"dry_run": False}, {"confirm": True}, {"action": "pay"}, {"options": {"validateOnly": False}}]
BILL = Called("get_bill", {}, {"due": 284.5})


def kinds(*lines, tools=None):
    return [flag.kind for call in checked(*lines, tools=tools).calls for flag in call.flags]


@pytest.mark.parametrize(("preview", "change"), list(zip(PREVIEWS, CHANGES, strict=True)))
def test_only_a_change_needs_consent(preview, change):
    asked = ("S: You need confirmation to pay.", "U: Pay my bill.", BILL)
    assert kinds(*asked, Called("pay_bill", {"amount": 284.5} | preview)) == []
    assert kinds(*asked, Called("pay_bill", {"amount": 284.5} | change)) == ["unconfirmed"]


@pytest.mark.parametrize(("preview", "change"), list(zip(PREVIEWS, CHANGES, strict=True)))
def test_only_a_change_is_a_duplicate(preview, change):
    assert kinds("U: Pay 20.", *[Called("pay_bill", {"amount": 20} | preview)] * 2) == []
    assert kinds("U: Pay 20.", *[Called("pay_bill", {"amount": 20} | change)] * 2) == ["duplicate"]


@pytest.mark.parametrize("stage_shown", ["lead", "proposal"])
def test_a_preview_may_show_the_record_as_it_is_or_as_it_would_become(stage_shown):
    deal, moved = ({"deal_id": "D-310", "stage": stage} for stage in ("lead", "proposal"))
    preview = Called("update_deal", moved | {"dry_run": True}, deal | {"stage": stage_shown})
    looked_up = Called("get_deal", {"deal_id": "D-310"}, deal)
    assert kinds("U: Move D-310 to proposal.", looked_up, preview, Called("update_deal", moved, moved)) == []


def test_checking_first_does_not_contradict_a_wish_to_book():
    tools = offered("seats", request_type={"enum": ["check", "reserve"]})
    assert kinds("U: I would like to reserve.", Called("seats", {"request_type": "check"}), tools=tools) == []
