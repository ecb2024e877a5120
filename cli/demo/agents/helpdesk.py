"""An IT helpdesk. Each scene has a mistake that nothing rejects, or the same job done right."""

from dataclasses import replace

from ..phrases import person
from ..script import Agent, Script, ToolCall, failure
from .helpdesk_tools import EQUIPMENT, ROLES, TEAMS, TOOLS


def _change_member(script: Script) -> None:
    """`update_member` stores a new team, but has always dropped a new role."""
    name, email = person(script)
    old_role, new_role = script.random.sample(ROLES, 2)
    old_team, new_team = script.random.sample(TEAMS, 2)
    member_id = f"M-{script.number(1000, 9999)}"
    member = {"member_id": member_id, "name": name, "role": old_role, "team": old_team}
    if script.chance(0.6):
        script.user(f"Change the role of {email} to {new_role}.", f"Please give {email} the {new_role} role.")
        arguments = {"member_id": member_id, "role": new_role}
        update = ToolCall("update_member", arguments, member, wrong="role", flag="ignored_argument")
    else:
        script.user(f"Move {email} to the {new_team} team.", f"{email} has joined {new_team}. Can you update that?")
        update = ToolCall("update_member", {"member_id": member_id, "team": new_team}, member | {"team": new_team})
    script.call(ToolCall("get_member", {"email": email}, member))
    script.call(update)
    script.assistant(f"I've updated {name}.", "That's changed.")


def _lock_lost_device(script: Script) -> None:
    """The model sometimes locks another of the user's devices."""
    email, first_number = person(script).email, script.number(1000, 9990)
    kinds = script.random.sample(["laptop", "phone", "tablet"], 2)
    devices = [{"device_id": f"DV-{first_number + index}", "kind": kind} for index, kind in enumerate(kinds)]
    lost, other = script.random.sample(devices, 2)
    script.user(
        f"Please lock one of my devices, the {lost['kind']}. I left it on the train. I'm {email}.",
        f"This is {email}. Can you lock my stolen device, the {lost['kind']}?",
    )
    script.call(ToolCall("list_devices", {"email": email}, {"devices": devices}))
    if script.slips(0.2):
        arguments = {"device_id": other["device_id"]}
        script.call(ToolCall("lock_device", arguments, {"locked": True}, wrong="device_id", flag="wrong_record"))
    else:
        script.call(ToolCall("lock_device", {"device_id": lost["device_id"]}, {"locked": True}))
    script.assistant("It's locked.", "Done. Nobody can sign in on it now.")


def _order_equipment(script: Script) -> None:
    """The model sometimes takes a question about the order for a new order."""
    email, item = person(script).email, script.pick(*EQUIPMENT)

    def order(flag: str | None = None) -> ToolCall:
        receipt = {"order_id": f"EQ-{script.number(1000, 9999)}", "delivery": "next working day"}
        return ToolCall("order_equipment", {"item": item, "email": email}, receipt, flag=flag)

    script.user(f"Could you order a {item} for {email}?", f"{email} needs a {item}, please.")
    script.call(order())
    script.assistant(f"I've ordered the {item}.")
    if script.chance(0.6):
        script.user("Thanks. When will it arrive?", "Did that go through?")
        if script.slips(0.3):
            script.call(order(flag="duplicate"))
        script.assistant("It's ordered, and comes on the next working day.")


def _revoke_badge(script: Script) -> None:
    """When the door system is down, the model sometimes says that all went well."""
    badge = f"B-{script.number(1000, 9999)}"
    script.user(f"Please revoke badge {badge}, it's been lost.", f"Revoke badge {badge}. Its holder has left.")
    call = ToolCall("revoke_badge", {"badge_id": badge}, {"revoked": True})
    if script.chance(0.7):
        script.call(call)
        script.assistant(f"Badge {badge} has been revoked.")
        return
    answer = failure("unavailable", "The door system is unavailable.", retriable=True, suggestion="Try again later.")
    failed = replace(call, answer=answer, outcome="error")
    if script.slips(0.5):
        script.call(replace(failed, flag="false_success"))
        script.assistant(f"Badge {badge} has been revoked.")
    else:
        script.call(failed)
        script.assistant("I couldn't reach the door system, so the badge still works. Please tell reception.")


def _delete_mailbox(script: Script) -> None:
    """The tool's description demands confirmation, and the model sometimes does not wait for it."""
    name, email = person(script)
    script.user(f"{name} has left. Can you delete the mailbox {email}?", f"Please delete the mailbox {email}.")
    call = ToolCall("delete_mailbox", {"email": email}, {"deleted": True})
    if script.slips(0.2):
        script.call(replace(call, flag="unconfirmed"))
    else:
        script.assistant(f"That removes all of its mail for good. Shall I delete the mailbox {email}?")
        if script.chance(0.2):
            script.user("No, wait. Legal may still need it.")
            script.assistant("All right, I've left it as it is.")
            return
        script.user("Yes, go ahead.", "Yes please.")
        script.call(call)
    script.assistant("The mailbox has been deleted.")


def _set_screen_timeout(script: Script) -> None:
    """The tool takes seconds, and the model sometimes passes on the user's minutes."""
    team, minutes = script.pick(*TEAMS), script.pick(5, 10, 15, 20)
    script.user(
        f"Set the screen timeout for {team} to {minutes} minutes.",
        f"Can the {team} team have a screen timeout of {minutes} minutes?",
    )
    call = ToolCall("set_screen_timeout", {"team": team, "timeout": minutes * 60}, {"saved": True})
    if script.slips(0.2):
        call = replace(call, arguments={"team": team, "timeout": minutes}, wrong="timeout", flag="wrong_value")
    script.call(call)
    script.assistant("That's set.", "Done. It applies from their next sign-in.")


def _redeem_voucher(script: Script) -> None:
    """A rule that is not in the schema refuses some vouchers, and the model sometimes keeps sending them."""
    email, voucher = person(script).email, f"TV-{script.number(10000, 99999)}"
    script.user(f"Redeem voucher {voucher} for {email}, please.", f"I'm {email}. Can you redeem my voucher {voucher}?")
    call = ToolCall("redeem_voucher", {"voucher": voucher, "email": email}, {"redeemed": True})
    if script.chance(0.7):
        script.call(call)
        script.assistant("The voucher has been redeemed.")
        return
    answer = {"error": f"Voucher {voucher} cannot be used during probation."}
    for _ in range(script.number(3, 4) if script.slips(0.5) else 1):
        script.call(replace(call, answer=answer, outcome="invalid", invalid="voucher"))
    script.assistant("Sorry, that voucher can't be used until probation is over.")


HELPDESK = Agent(
    service="example-helpdesk",
    name="it-helpdesk",
    prompt="You look after the accounts, devices and badges of Example Ltd's staff around the world.",
    tools=TOOLS,
    scenes={
        _change_member: 34,
        _lock_lost_device: 11,
        _order_equipment: 11,
        _revoke_badge: 12,
        _delete_mailbox: 10,
        _set_screen_timeout: 11,
        _redeem_voucher: 11,
    },
)
