"""A shop's support agent. It confuses tools that sound alike, and its latest release breaks parcel tracking."""

from dataclasses import replace
from datetime import timedelta

from ....core.jsontext import Json
from ..phrases import by_name, person
from ..script import Agent, Script, ToolCall, failure
from .shop_tools import STATUSES, TIGHTENED_TRACKING, TOOLS

_GOODS = ("kettle", "desk lamp", "rucksack", "coffee grinder", "rain jacket", "monitor", "armchair", "frying pan")
_STATUS_SLIPS = {"shipped": "in_transit", "cancelled": "canceled", "pending": "processing", "delivered": "completed"}
_QUESTIONS = (  # the question, the model's query, the tool that has the answer, and the answer
    ("How long do I have to send something back?", "return window", "search_policies", "Returns take up to 30 days."),
    ("Do you price match?", "price match", "search_policies", "We match UK retailers for a week after purchase."),
    ("What warranty comes with electricals?", "electricals warranty", "search_policies", "They have two years."),
    ("Can sale items be returned?", "return sale items", "search_policies", "Sale items can be exchanged."),
    ("How do I reset my password?", "reset password", "search_help", "Choose Forgotten password when signing in."),
    ("Where do I type in a gift card?", "redeem gift card", "search_help", "Enter it on the payment page."),
    ("How can I change my delivery address?", "change delivery address", "search_help", "Open Account, Addresses."),
)
_COMPLAINTS = {
    "delivery": ("The driver left my {} out in the rain.", "My delivery slot for the {} was missed twice."),
    "refund": ("I sent the {} back weeks ago and still have no refund.", "The refund for my {} was too small."),
    "damage": ("There's damage all down one side of the {}.", "The {} came in a crushed box, lots of damage."),
    "account": ("Someone else ordered a {} on my account.", "My account has been locked since I bought the {}."),
    "payment": ("You took the payment for the {} twice.", "My payment for the {} keeps being declined."),
}


def _order_id(script: Script) -> str:
    return f"ORD-{script.number(100000, 999999)}"


def _order(script: Script, order_id: str, status: str | None = None) -> Json:
    return {"order_id": order_id, "status": status or script.pick(*STATUSES), "total": script.number(900, 24000) / 100}


def _identify(script: Script, name: str, email: str) -> str:
    """`fetch_user` knows only the staff, which its description does not say."""
    if script.slips(0.2):
        wrong_tool = ToolCall("fetch_user", {"email": email}, {"users": []}, replaced=True)
        if script.chance(0.3):
            wrong_tool = replace(wrong_tool, answer={"error": f"User {email} not found"}, outcome="error")
        script.call(wrong_tool)
    customer = {"customer_id": f"C-{script.number(10000, 99999)}", "name": name, "points": script.number(0, 900)}
    script.call(ToolCall("lookup_customer", {"email": email}, customer))
    return customer["customer_id"]


def _check_account(script: Script) -> None:
    name, email = person(script)
    if script.chance(0.2):
        script.user(f"I work in the warehouse. Is my staff login {email} still active?", f"Staff check for {email}.")
        script.call(ToolCall("fetch_user", {"email": email}, {"users": [{"name": name, "active": True}]}))
        script.assistant("Yes, that staff login is active.")
        return
    script.user(
        f"Do you still have an account for {email}?",
        f"Hi, {name} here. Is my account set up properly? It's under {email}.",
        f"Am I in the loyalty scheme? My e-mail is {email}",
    )
    _identify(script, name, email)
    script.assistant(f"Yes, {name.split()[0]}, your account is active and collecting points.")


def _search_orders(script: Script) -> None:
    name, email = person(script)
    since, status = script.today - timedelta(script.number(8, 80)), script.pick(*STATUSES)
    words = by_name(script, since)
    asked = script.pick(
        f"Which of my orders since {words} are {status}?",
        f"Can you list my {status} orders from {words} onwards?",
        f"I'm after everything {status} that I've ordered since {words}.",
    )
    if script.chance(0.3):
        script.user(asked)
        script.assistant("Happy to look. What e-mail address is the account under?")
        script.user(f"It's {email}", email, f"Should be {email}, I think.")
    else:
        script.user(f"{asked} I'm {email}.", f"Hello, this is {name} ({email}). {asked}")
    arguments = {"customer_id": _identify(script, name, email), "placed_after": since.isoformat(), "status": status}

    if script.slips(0.2):
        sent_date = script.pick(f"{since:%d/%m/%Y}", f"{since.day} {since:%B %Y}", f"{since}T00:00:00Z")
        parameter, value, answer, recovery = script.weighted(
            {
                ("placed_after", sent_date, "Bad request", 0.3): 8,
                ("status", _STATUS_SLIPS[status], f"'{_STATUS_SLIPS[status]}' is not one of {STATUSES}", 0.95): 7,
                ("limit", 100, "100 is greater than the maximum of 50", 0.9): 3,
                ("sort", "newest", "Additional properties are not allowed ('sort' was unexpected)", 0.9): 3,
            }
        )
        refused = ToolCall("search_orders", arguments | {parameter: value}, {"error": answer}, "invalid", parameter)
        script.call(refused)
        if not script.chance(recovery):
            for _ in range(script.pick(0, 0, 2, 3)):
                script.call(replace(refused))
            script.assistant("I'm sorry, the order search isn't working for me at the moment.")
            return
    orders = [_order(script, _order_id(script), status) for _ in range(script.number(1, 3))]
    script.call(ToolCall("search_orders", arguments, {"orders": orders}))
    script.assistant(f"I found {', '.join(order['order_id'] for order in orders)}.")


def _order_status(script: Script) -> None:
    order_id, other = _order_id(script), _order_id(script)
    if script.chance(0.12):
        script.user(f"Any news on {order_id} and {other}?", f"I have two orders open, {order_id} and {other}. Status?")
        script.call(*(ToolCall("get_order", {"order_id": each}, _order(script, each)) for each in (order_id, other)))
        script.assistant("Both are in our system; I've e-mailed you the details.")
        return
    script.user(
        f"What's happening with {order_id}?",
        f"Has my {script.pick(*_GOODS)} been sent yet? Order {order_id}.",
        f"Status of order {order_id} please",
        f"Hi there, just checking on {order_id}. Thanks!",
    )
    arguments = {"order_id": order_id}
    if script.slips(0.05):
        script.call(
            ToolCall("get_order_status", arguments, "Unknown tool: get_order_status", "unknown_tool", replaced=True)
        )
    order = _order(script, order_id)
    script.call(ToolCall("get_order", arguments, order))
    script.assistant(f"That order is {order['status']}.", f"{order_id} shows as {order['status']}.")


def _refund(script: Script) -> None:
    """The tool never checks the maximum in its own schema."""
    order_id, goods = _order_id(script), script.pick(*_GOODS)
    amount = script.number(205, 480) if script.chance(0.14) else script.number(8, 190) + script.pick(0, 0.5, 0.99)
    money = script.pick(f"£{amount:g}", f"£{amount:.2f}", f"{amount:.2f} pounds")
    script.user(
        f"The {goods} in {order_id} arrived broken. I'd like my {money} back.",
        f"Please refund {money} on {order_id}, the {goods} is damaged.",
        f"Order {order_id}: cracked {goods}. I paid {money} for it.",
    )
    wrong = "amount" if amount < 20 and script.slips(0.3) else None
    amount = round(amount * 10, 2) if wrong else amount
    receipt = {"refund_id": f"RF-{script.number(1000, 9999)}", "amount": amount}
    call = ToolCall("refund_order", {"order_id": order_id, "amount": amount}, receipt, wrong=wrong)
    script.call(replace(call, outcome="invalid", invalid="amount", accepted=True) if amount > 200 else call)
    script.assistant("I'm sorry about that. The refund is on its way to your card.")


def track_parcel(script: Script) -> None:
    second_carrier = script.chance(0.6)
    digits = script.number(10**8, 10**9 - 1)
    number = f"JD-{digits // 10**5}-{digits % 10**5:05}" if second_carrier else f"RM{digits}GB"
    script.user(
        f"Where is my parcel? Tracking number {number}.",
        f"Can you track {number} for me?",
        f"My {script.pick(*_GOODS)} hasn't turned up. The e-mail says {number}.",
        f"Tracking {number}, any idea when it'll arrive?",
        f"Hello, I'm waiting in for {number}. Is it coming today?",
    )
    arguments = {"tracking_number": number}
    if script.changed and second_carrier:
        answer = {"error": f"tracking_number: '{number}' does not match '^[A-Z]{{2}}[0-9]{{9}}GB$'"}
        for _ in range(3 if script.slips(0.15) else 1):
            script.call(ToolCall("track_parcel", arguments, answer, "invalid", "tracking_number", seconds=0.003))
        script.assistant("That doesn't look like a valid tracking number. Could you check it?")
        return
    if script.chance(0.025):
        answer = failure(
            "rate_limited", "429 Too Many Requests from the carrier.", retriable=True, suggestion="Try again shortly."
        )
        script.call(ToolCall("track_parcel", arguments, answer, "error", seconds=0.04))
    state = script.pick("out for delivery", "at the local depot", "on its way", "with your neighbour")
    script.call(ToolCall("track_parcel", arguments, {"state": state}))
    script.assistant(f"Your parcel is {state}.", f"The carrier says that it's {state}.")


def _answer_question(script: Script) -> None:
    question, query, tool, answer = script.pick(*_QUESTIONS)
    script.user(question, f"Quick question. {question}", f"Hi! {question}")
    if script.slips(0.16 if tool == "search_policies" else 0.05):
        other = "search_help" if tool == "search_policies" else "search_policies"
        script.call(ToolCall(other, {"query": query}, {"articles": []}, replaced=True))
    script.call(ToolCall(tool, {"query": query}, {"articles": [{"title": query.capitalize(), "text": answer}]}))
    script.assistant(answer)


def _complain(script: Script) -> None:
    category, goods = script.pick(*_COMPLAINTS), script.pick(*_GOODS)
    complaint = script.pick(*_COMPLAINTS[category]).format(goods)
    script.user(f"{complaint} I want to talk to a person.", f"{complaint} Can someone call me?", complaint)
    arguments = {"category": category, "summary": f"Customer reports a {category} problem with their {goods}."}
    script.call(ToolCall("open_ticket", arguments, {"ticket": script.number(3000, 9000)}))
    script.assistant("I'm sorry about that. A colleague will be in touch today.")


SHOP = Agent(
    service="example-shop",
    name="support",
    prompt="You help the customers of Example Shop with their orders. Be brief and kind.",
    tools=TOOLS,
    changed_tools=(TIGHTENED_TRACKING,),
    scenes={
        track_parcel: 36,
        _search_orders: 20,
        _order_status: 14,
        _answer_question: 10,
        _check_account: 7,
        _refund: 7,
        _complain: 6,
    },
)
