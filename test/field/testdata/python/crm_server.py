"""A small CRM: companies, contacts, deals and interactions, served over stdio. BUG=<name> turns on one planted bug."""
import asyncio
import csv
import io
import itertools
import json
import os
from collections import defaultdict
from datetime import datetime, timezone
from typing import Annotated, Literal

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

from fastmcp import FastMCP
from fastmcp.exceptions import ResourceError, ToolError
from pydantic import Field
from typing_extensions import TypedDict

BUG = os.environ.get("BUG", "")
mcp = FastMCP("small-crm", version="0.8.2")

READ = {"readOnlyHint": True, "openWorldHint": False}
ADD = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False}
CHANGE = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": True, "openWorldHint": False}

Name = Annotated[str, Field(min_length=1, max_length=120)]
Email = Annotated[str, Field(max_length=200, description="Email address")]
CompanyId = Annotated[str, Field(description="Company id, from create_company or list_companies")]
ContactId = Annotated[str, Field(description="Contact id, from create_contact or list_contacts")]
DealId = Annotated[str, Field(description="Deal id, from create_deal or get_pipeline")]
Stage = Literal["lead", "qualified", "proposal", "won", "lost"]


class Company(TypedDict):
    id: str
    name: str
    parent_id: str | None
    group_name: str


class Contact(TypedDict):
    id: str
    name: str
    sort_name: str
    email: str | None
    company_id: str | None


class Interaction(TypedDict):
    id: str
    contact_id: str
    kind: str
    summary: str
    occurred_at: str


class ContactDetail(Contact):
    interactions: list[Interaction]


class ContactPage(TypedDict):
    contacts: list[Contact]
    total: int


class Deal(TypedDict):
    id: str
    title: str
    contact_id: str
    amount: float
    stage: Stage
    account: str


class Pipeline(TypedDict):
    deals: list[Deal]
    open_value: float
    win_rate: float | None


class Deleted(TypedDict):
    deleted: str


companies, contacts, deals, interactions = {}, {}, {}, {}
counters = defaultdict(lambda: itertools.count(1))
deal_lock = asyncio.Lock()


def insert(table, prefix, **row):
    row["id"] = f"{prefix}_{next(counters[prefix])}"
    table[row["id"]] = row
    return row


def find(table, kind, key):
    if key not in table:
        raise ToolError(f"No {kind} with id {key!r}.")
    return table[key]


def ancestry(company):
    parent = company["parent_id"]
    return [company] + (ancestry(companies[parent]) if parent else [])


def show_company(company):
    return {**company, "group_name": ancestry(company)[-1]["name"]}


def sort_name(name):
    if not name.strip():
        raise ToolError("A name cannot be blank.")
    if BUG == "single_name":
        first, last = name.strip().rsplit(" ", 1)
    else:
        first, _, last = name.strip().rpartition(" ")
    return f"{last}, {first}" if first else last


def check_email(email):
    if email is not None and "@" not in email.strip("@"):
        raise ToolError("email must look like name@example.com.")


def show_deal(deal):
    contact = contacts[deal["contact_id"]]
    account = companies.get(contact["company_id"], {}).get("name")
    return {**deal, "account": account if BUG == "null_account" else account or contact["name"]}


def history(contact_id):
    rows = [i for i in interactions.values() if i["contact_id"] == contact_id]
    return sorted(rows, key=lambda i: i["occurred_at"], reverse=True)


def show_interaction(row):
    return {**row, "occurred_at": row["occurred_at"].isoformat()}


insert(companies, "co", name="Example Traders", parent_id=None)
insert(companies, "co", name="Harbor Logistics", parent_id=None)
insert(contacts, "ct", name="First Contact", sort_name="Contact, First", email="first@example.com", company_id="co_1")
insert(contacts, "ct", name="Second Contact", sort_name="Contact, Second", email="second@example.org", company_id="co_2")
insert(deals, "deal", title="Annual licence", contact_id="ct_1", amount=12000.0, stage="won")
insert(deals, "deal", title="Fleet pilot", contact_id="ct_2", amount=4500.0, stage="proposal")
insert(interactions, "int", contact_id="ct_1", kind="call", summary="Renewal call", occurred_at=datetime(2026, 3, 2, 10, tzinfo=timezone.utc))


@mcp.tool(annotations=ADD)
async def create_company(name: Name) -> Company:
    """Add a company."""
    return show_company(insert(companies, "co", name=name, parent_id=None))


@mcp.tool(annotations=CHANGE)
async def set_parent_company(company_id: CompanyId, parent_id: CompanyId | None = None) -> Company:
    """Make a company a subsidiary of another. Leave parent_id out to make it independent."""
    company = find(companies, "company", company_id)
    if parent_id is not None:
        parent = find(companies, "company", parent_id)
        if BUG != "parent_cycle" and company in ancestry(parent):
            raise ToolError("A company cannot be a subsidiary of itself or of its own subsidiaries.")
    company["parent_id"] = parent_id
    return show_company(company)


@mcp.tool(annotations=READ)
async def list_companies() -> list[Company]:
    """List every company."""
    return [show_company(c) for c in companies.values()]


@mcp.tool(annotations=ADD)
async def create_contact(name: Name, email: Email | None = None, company_id: CompanyId | None = None) -> Contact:
    """Add a person, optionally at a company."""
    check_email(email)
    if company_id is not None:
        find(companies, "company", company_id)
    return insert(contacts, "ct", name=name, sort_name=sort_name(name), email=email, company_id=company_id)


@mcp.tool(annotations=READ)
async def get_contact(contact_id: ContactId) -> ContactDetail:
    """Get a contact with their interactions, newest first."""
    contact = find(contacts, "contact", contact_id)
    return {**contact, "interactions": [show_interaction(i) for i in history(contact_id)]}


@mcp.tool(annotations=CHANGE)
async def update_contact(contact_id: ContactId, name: Name | None = None, email: Email | None = None, company_id: CompanyId | None = None) -> Contact:
    """Change a contact. Fields left out stay as they are."""
    contact = find(contacts, "contact", contact_id)
    check_email(email)
    changes = {}
    if name is not None:
        changes.update(name=name, sort_name=sort_name(name))
    if email is not None:
        changes["email"] = email
    if company_id is not None:
        company = find(companies, "company", company_id)
        if BUG == "debug_print" and company_id != contact["company_id"]:
            print(f"moving {contact_id} to {company['name']}", flush=True)
        changes["company_id"] = company_id
    contact.update(changes)
    return contact


@mcp.tool(annotations=READ)
async def list_contacts(
    query: Annotated[str, Field(max_length=200, description="Part of a name or email address")] = "",
    sort_by: Literal["name", "email", "created"] = "name",
    limit: Annotated[int, Field(ge=1, le=100)] = 25,
    offset: Annotated[int, Field(ge=0, le=100000)] = 0,
) -> ContactPage:
    """List or search contacts."""
    rows = [c for c in contacts.values() if query.lower() in f"{c['name']} {c['email'] or ''}".lower()]
    if sort_by == "name":
        rows.sort(key=lambda c: c["sort_name"].lower())
    elif sort_by == "email":
        rows.sort(key=lambda c: c["email"] if BUG == "sort_none" else c["email"] or "")
    return {"contacts": rows[offset:offset + limit], "total": len(rows)}


@mcp.tool(annotations=CHANGE)
async def delete_contact(contact_id: ContactId) -> Deleted:
    """Delete a contact along with their deals and interactions."""
    find(contacts, "contact", contact_id)
    for row in history(contact_id):
        del interactions[row["id"]]
    for key, deal in deals.items() if BUG == "delete_while_iterating" else list(deals.items()):
        if deal["contact_id"] == contact_id:
            del deals[key]
    del contacts[contact_id]
    return {"deleted": contact_id}


@mcp.tool(annotations=ADD)
async def log_interaction(
    contact_id: ContactId,
    kind: Literal["call", "email", "meeting", "note"],
    summary: Annotated[str, Field(min_length=1, max_length=2000)],
    occurred_at: Annotated[str | None, Field(description="ISO 8601 date or date and time, such as 2026-05-14. Defaults to now.")] = None,
) -> Interaction:
    """Record a call, email, meeting or note for a contact."""
    find(contacts, "contact", contact_id)
    try:
        when = datetime.fromisoformat(occurred_at) if occurred_at else datetime.now(timezone.utc)
    except ValueError:
        raise ToolError("occurred_at must be an ISO 8601 date, such as 2026-05-14.") from None
    if when.tzinfo is None and BUG != "naive_datetime":
        when = when.replace(tzinfo=timezone.utc)
    return show_interaction(insert(interactions, "int", contact_id=contact_id, kind=kind, summary=summary, occurred_at=when))


@mcp.tool(annotations=ADD)
async def create_deal(contact_id: ContactId, title: Name, amount: Annotated[float, Field(ge=0, le=1e9)]) -> Deal:
    """Open a deal with a contact, at the lead stage."""
    async with deal_lock:
        find(contacts, "contact", contact_id)
        return show_deal(insert(deals, "deal", title=title, contact_id=contact_id, amount=amount, stage="lead"))


@mcp.tool(annotations=CHANGE)
async def move_deal(deal_id: DealId, stage: Stage) -> Deal:
    """Move a deal to another stage. Won and lost deals are final."""
    deal = find(deals, "deal", deal_id)
    await deal_lock.acquire()
    if deal["stage"] in ("won", "lost") and stage != deal["stage"]:
        if BUG != "lock_leak":
            deal_lock.release()
        raise ToolError(f"This deal is already {deal['stage']}; open a new one instead.")
    deal["stage"] = stage
    deal_lock.release()
    return show_deal(deal)


@mcp.tool(annotations=READ)
async def get_pipeline(company_id: CompanyId | None = None) -> Pipeline:
    """List deals with their open value and win rate, for one company or all."""
    rows = list(deals.values())
    if company_id is not None:
        find(companies, "company", company_id)
        rows = [d for d in rows if contacts[d["contact_id"]]["company_id"] == company_id]
    closed = [d for d in rows if d["stage"] in ("won", "lost")]
    won = sum(d["stage"] == "won" for d in closed)
    return {
        "deals": [show_deal(d) for d in rows],
        "open_value": sum(d["amount"] for d in rows if d["stage"] not in ("won", "lost")),
        "win_rate": won / len(closed) if closed or BUG == "win_rate_zero" else None,
    }


@mcp.tool(annotations=READ, output_schema=None)
async def export_contacts() -> str:
    """Export every contact as CSV."""
    out = io.StringIO()
    writer = csv.DictWriter(out, ["id", "name", "email", "company_id"], extrasaction="ignore")
    writer.writeheader()
    writer.writerows(contacts.values())
    return out.getvalue()


@mcp.resource("crm://summary", mime_type="application/json")
async def summary() -> str:
    """How many records the CRM holds."""
    return json.dumps({"companies": len(companies), "contacts": len(contacts), "deals": len(deals)})


@mcp.resource("crm://contacts/{contact_id}", mime_type="application/json")
async def contact_card(contact_id: str) -> str:
    """A contact with their interactions."""
    if contact_id not in contacts:
        raise ResourceError(f"No contact with id {contact_id!r}.")
    rows = history(contact_id)
    if BUG != "resource_datetime":
        rows = [show_interaction(i) for i in rows]
    return json.dumps({**contacts[contact_id], "interactions": rows})


@mcp.prompt
async def follow_up(contact_id: str, tone: str = "friendly") -> str:
    """Draft a follow-up email to a contact."""
    if contact_id not in contacts:
        return f"Tell me that no contact has the id {contact_id!r}, and offer to search with list_contacts."
    notes = "; ".join(i["summary"] for i in history(contact_id)[:3]) or "none yet"
    return f"Draft a {tone} follow-up email to {contacts[contact_id]['name']}. Recent interactions: {notes}."


if __name__ == "__main__":
    mcp.run(show_banner=False)
