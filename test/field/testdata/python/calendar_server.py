"""Calendars, events and room bookings, kept in memory. BUG=<name> turns on one planted bug."""

import os

# fastmcp reads its settings when it is imported.
os.environ.setdefault("FASTMCP_CHECK_FOR_UPDATES", "off")
os.environ.setdefault("FASTMCP_ENABLE_RICH_LOGGING", "false")

import asyncio
import json
import sys
from calendar import monthrange
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from itertools import count
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from mcp import ErrorData, McpError
from pydantic import BaseModel, Field


def bug(name: str) -> bool:
    return os.environ.get("BUG") == name


mcp = FastMCP("Calendar", version="0.6.2", instructions="Manage calendars and events, and book meeting rooms.")
READ = {"readOnlyHint": True, "openWorldHint": False}
ADD = {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False}
CHANGE = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False}
ZONES = available_timezones()
Title = Annotated[str, Field(min_length=1, max_length=120)]
Minutes = Annotated[int, Field(ge=5, le=1440, description="Length in minutes")]


class Calendar(BaseModel):
    id: str
    name: str
    timezone: str


class Attendee(BaseModel):
    email: str = Field(max_length=254, json_schema_extra={"format": "email"})
    name: str | None = None
    optional: bool = False


class Recurrence(BaseModel):
    frequency: Literal["daily", "weekly", "monthly"]
    interval: int = Field(1, ge=1, le=12)
    count: int = Field(ge=2, le=24, description="Total number of occurrences")


class Event(BaseModel):
    id: str
    calendar_id: str
    title: str
    start: datetime
    end: datetime
    notes: str | None = None
    attendees: list[Attendee] = []
    room_id: str | None = None


class EventPage(BaseModel):
    events: list[Event]
    total: int
    next_offset: int | None


calendars: dict[str, Calendar] = {}
events: dict[str, Event] = {}
rooms = {"room-fjord": {"name": "Fjord", "seats": 4}, "room-atrium": {"name": "Atrium", "seats": 30}}
counters = defaultdict(lambda: count(1))
booking_lock = asyncio.Lock()


def new_id(prefix: str) -> str:
    return f"{prefix}_{next(counters[prefix]):04d}"


def lookup(table: dict, kind: str, key: str):
    if key not in table:
        raise ToolError(f"No {kind} with id '{key}'.")
    return table[key]


def zone(name: str) -> ZoneInfo:
    if name not in ZONES:
        raise ToolError(f"Unknown time zone '{name}'. Use an IANA name such as Europe/Berlin.")
    return ZoneInfo(name)


def check_year(when: date) -> None:
    # Keeps date arithmetic from overflowing, and UTC offsets to whole minutes.
    if not 1980 <= when.year <= 2200:
        raise ToolError("Dates must be between the years 1980 and 2200.")


def localize(when: datetime, tz: ZoneInfo) -> datetime:
    check_year(when)
    return when.astimezone(tz) if when.tzinfo else when.replace(tzinfo=tz)


def occurrence(start: datetime, rule: Recurrence, n: int) -> datetime:
    if rule.frequency != "monthly":
        return start + timedelta(days=n * rule.interval * (7 if rule.frequency == "weekly" else 1))
    year, month = divmod(start.year * 12 + start.month - 1 + n * rule.interval, 12)
    # A series that starts on the 31st falls on the last day of shorter months.
    day = min(start.day, monthrange(year, month + 1)[1])
    return start.replace(year=year, month=month + 1, day=day)


def events_in(calendar_id: str) -> list[Event]:
    return sorted((e for e in events.values() if e.calendar_id == calendar_id), key=lambda e: e.start)


def store(calendar_id: str, title: str, start: datetime, minutes: int, **extra) -> Event:
    event = Event(id=new_id("evt"), calendar_id=calendar_id, title=title, start=start, end=start + timedelta(minutes=minutes), **extra)
    events[event.id] = event
    return event


def room_clash(event: Event, room_id: str, start: datetime, end: datetime) -> Event | None:
    return next((e for e in events.values() if e is not event and e.room_id == room_id and e.start < end and start < e.end), None)


for _name, _zone in [("Team", "Europe/Berlin"), ("Customer calls", "America/New_York")]:
    _id = new_id("cal")
    calendars[_id] = Calendar(id=_id, name=_name, timezone=_zone)
_berlin, _new_york = ZoneInfo("Europe/Berlin"), ZoneInfo("America/New_York")
store("cal_0001", "Sprint planning", datetime(2025, 3, 10, 10, tzinfo=_berlin), 90, notes="Bring estimates.", room_id="room-fjord", attendees=[Attendee(email="mira@example.com", name="Mira")])
store("cal_0001", "Design review", datetime(2025, 3, 10, 11, tzinfo=_berlin), 60, notes="New onboarding screens.")
store("cal_0002", "Quarterly check-in", datetime(2025, 3, 11, 9, tzinfo=_new_york), 30, notes="Renewal is due in May.")


@mcp.tool(annotations=READ)
async def list_calendars() -> list[Calendar]:
    """Return every calendar."""
    return list(calendars.values())


@mcp.tool(annotations=ADD)
async def create_calendar(name: Title, timezone: Annotated[str, "IANA time zone name"] = "UTC") -> Calendar:
    """Create an empty calendar. Its events are shown in the given time zone."""
    if bug("duplicate-name-exits") and any(c.name == name for c in calendars.values()):
        sys.exit(f"A calendar named '{name}' already exists.")
    calendar = Calendar(timezone=zone(timezone).key, id=new_id("cal"), name=name)
    calendars[calendar.id] = calendar
    return calendar


@mcp.tool(annotations=CHANGE)
async def delete_calendar(calendar_id: str, ctx: Context, delete_events: bool = False) -> str:
    """Delete a calendar.

    Args:
        calendar_id: The calendar to delete.
        delete_events: Must be true if the calendar still has events.
    """
    calendar = lookup(calendars, "calendar", calendar_id)
    if events_in(calendar_id) and not delete_events:
        raise ToolError(f"'{calendar.name}' is not empty. Pass delete_events=true to delete it anyway.")
    if bug("confirm-without-capability") and events_in(calendar_id):
        answer = await ctx.elicit(f"Really delete '{calendar.name}' and its events?", response_type=bool)
        if answer.action != "accept" or not answer.data:
            return "Nothing was deleted."
    if delete_events:
        for event in list(events.values()):
            if event.calendar_id == calendar_id:
                del events[event.id]
    del calendars[calendar_id]
    return f"Deleted calendar {calendar_id}."


@mcp.tool(annotations=ADD)
async def schedule_event(
    calendar_id: str, title: Title, start: datetime, duration_minutes: Minutes = 30, notes: str | None = None,
    attendees: Annotated[list[Attendee], Field(max_length=50)] = [], recurrence: Recurrence | None = None,
) -> list[Event]:
    """Add an event to a calendar, or a series if recurrence is given. Returns the events created."""
    start = localize(start, zone(lookup(calendars, "calendar", calendar_id).timezone))
    if bug("guest-sort"):
        attendees = sorted(attendees, key=lambda a: (a.optional, a.name))
    starts = [occurrence(start, recurrence, n) for n in range(recurrence.count)] if recurrence else [start]
    return [store(calendar_id, title, s, duration_minutes, notes=notes, attendees=attendees) for s in starts]


@mcp.tool(annotations=READ)
async def get_event(event_id: str, display_timezone: Annotated[str | None, "Show the times in this zone instead of the calendar's"] = None) -> Event:
    """Fetch one event."""
    event = lookup(events, "event", event_id)
    if not display_timezone:
        return event
    tz = zone(display_timezone)
    start, end = event.start.astimezone(tz), event.end.astimezone(tz)
    if bug("wall-clock-times"):
        start, end = start.replace(tzinfo=None), end.replace(tzinfo=None)
    return event.model_copy(update={"start": start, "end": end})


@mcp.tool(annotations=READ)
async def list_events(
    calendar_id: str, from_date: date | None = None, to_date: Annotated[date | None, "Inclusive"] = None,
    limit: Annotated[int, Field(ge=1, le=200)] = 25, offset: Annotated[int, Field(ge=0)] = 0,
) -> EventPage:
    """List a calendar's events in order of start time."""
    lookup(calendars, "calendar", calendar_id)
    if bug("reversed-range-assert") and from_date and to_date:
        assert from_date <= to_date
    found = [e for e in events_in(calendar_id) if not from_date or e.start.date() >= from_date]
    if to_date:
        found = [e for e in found if e.start.date() <= to_date]
    return EventPage(events=found[offset : offset + limit], total=len(found), next_offset=offset + limit if offset + limit < len(found) else None)


@mcp.tool(annotations=READ, output_schema=None)
async def search_events(text: Annotated[str, Field(min_length=1)], include_notes: bool = False) -> str:
    """Search event titles, and optionally notes, across all calendars. Returns a JSON array."""
    def matches(e: Event) -> bool:
        notes = e.notes or ""
        return text.lower() in e.title.lower() or (include_notes and text.lower() in notes.lower())

    return json.dumps([{"event_id": e.id, "title": e.title, "start": e.start.isoformat()} for e in events.values() if matches(e)])


@mcp.tool(annotations=CHANGE)
async def update_event(event_id: str, title: Title | None = None, notes: str | None = None, start: datetime | None = None, duration_minutes: Minutes | None = None) -> Event:
    """Edit or move an event. Arguments left as None are unchanged."""
    event = lookup(events, "event", event_id)
    begin = localize(start, zone(calendars[event.calendar_id].timezone)) if start else event.start
    if bug("resize-without-start") and duration_minutes:
        check_year(start + timedelta(minutes=duration_minutes))
    end = begin + (timedelta(minutes=duration_minutes) if duration_minutes else event.end - event.start)
    if event.room_id and (start or duration_minutes) and (clash := room_clash(event, event.room_id, begin, end)):
        raise ToolError(f"The room is taken by {clash.id} at that time.")
    event.title, event.notes = title or event.title, event.notes if notes is None else notes
    event.start, event.end = begin, end
    return event


@mcp.tool(annotations=CHANGE, output_schema=None)
async def cancel_event(event_id: str) -> str:
    """Remove an event and release its room."""
    event = lookup(events, "event", event_id)
    del events[event_id]
    if bug("release-prints") and event.room_id:
        print(f"Released {event.room_id}", flush=True)
    return f"Cancelled '{event.title}' ({event_id})."


@mcp.tool(annotations=READ)
async def find_free_slots(
    calendar_id: str, day: date, duration_minutes: Minutes = 30,
    step_minutes: Annotated[int, Field(ge=0, le=240, description="Gap between candidate start times; 0 means back to back")] = 30,
) -> list[datetime]:
    """Find start times between 09:00 and 17:00, calendar time, at which a meeting would fit."""
    tz = zone(lookup(calendars, "calendar", calendar_id).timezone)
    check_year(day)
    length, busy, free = timedelta(minutes=duration_minutes), events_in(calendar_id), set()
    step = timedelta(minutes=step_minutes or duration_minutes)
    at, closing = datetime.combine(day, time(9), tz), datetime.combine(day, time(17), tz)
    while at + length <= closing:
        if not any(e.start < at + length and at < e.end for e in busy):
            free.add(at)
        at += step
    if free or not bug("no-slots-none"):
        return sorted(free)


@mcp.tool(annotations=READ)
async def list_rooms(min_seats: Annotated[int, Field(ge=1)] = 1) -> list[dict]:
    """List the meeting rooms that can be booked."""
    return [{"room_id": key, **room} for key, room in rooms.items() if room["seats"] >= min_seats]


@mcp.tool(annotations=CHANGE, output_schema=None)
async def book_room(event_id: str, room_id: str) -> str:
    """Reserve a room for an event, replacing any room it already has."""
    event, room = lookup(events, "event", event_id), lookup(rooms, "room", room_id)
    if len(event.attendees) > room["seats"]:
        raise ToolError(f"{room['name']} only seats {room['seats']}.")
    await booking_lock.acquire()
    if clash := room_clash(event, room_id, event.start, event.end):
        booking_lock.release()
        raise ToolError(f"{room['name']} is already booked for {clash.id}.")
    event.room_id = room_id
    if bug("booked-room-directory"):
        room["last_booked_for"] = event.start
    booking_lock.release()
    return f"Booked {room['name']} for event {event_id}."


@mcp.tool(annotations=READ)
async def export_ical(calendar_ids: Annotated[list[str], Field(min_length=1, max_length=10)], ctx: Context) -> str:
    """Export one or more calendars as iCalendar text, reporting progress."""
    batches = [events_in(lookup(calendars, "calendar", key).id) for key in dict.fromkeys(calendar_ids)]
    lines, done, total = ["BEGIN:VCALENDAR", "VERSION:2.0"], 0, sum(map(len, batches))
    for batch in batches:
        for e in batch:
            start = e.start.astimezone(ZoneInfo("UTC"))
            lines += ["BEGIN:VEVENT", f"UID:{e.id}", f"DTSTART:{start:%Y%m%dT%H%M%SZ}", f"SUMMARY:{' '.join(e.title.split())}", "END:VEVENT"]
            done += 1
            await ctx.report_progress(done, total)
    document = "\r\n".join([*lines, "END:VCALENDAR"])
    if bug("ical-latin1") and len(document.encode("latin-1")) > 5_000_000:
        raise ToolError("The export is larger than 5 MB.")
    return document


@mcp.resource("calendar://rooms", mime_type="application/json")
async def room_directory() -> str:
    """The meeting rooms and their sizes."""
    return json.dumps(rooms)


@mcp.resource("calendar://policy", mime_type="text/plain")
async def booking_policy() -> str:
    """The rules for booking rooms."""
    return "Rooms are first come, first served. Cancelling an event releases its room."


@mcp.resource("calendar://calendars/{calendar_id}/agenda", mime_type="text/plain")
async def agenda(calendar_id: str) -> str:
    """A calendar's events, one per line, with their guests."""
    if calendar_id not in calendars:
        raise McpError(ErrorData(code=-32002, message=f"No calendar with id '{calendar_id}'."))
    lines = [calendars[calendar_id].name]
    for e in events_in(calendar_id):
        guests = ", ".join(a.name or a.email for a in e.attendees)
        lines.append(f"{e.start:%Y-%m-%d %H:%M} {e.title} ({guests or 'no guests'})")
    return "\n".join(lines)


@mcp.prompt
async def prepare_for_meeting(event_id: str) -> str:
    """Draft talking points for an event."""
    if event_id not in events:
        return f"There is no event '{event_id}'. Help me find the right one with search_events."
    return f"Draft talking points for this meeting:\n{events[event_id].model_dump_json(indent=2)}"


@mcp.prompt
async def review_schedule(calendar_id: str, focus: str = "focus time") -> str:
    """Suggest improvements to a calendar."""
    if calendar_id not in calendars:
        return f"There is no calendar '{calendar_id}'. Help me pick one with list_calendars."
    upcoming = events_in(calendar_id)
    first = f"starting on {upcoming[0].start:%d %B}" if upcoming else "so far"
    return f"I have {len(upcoming)} event(s) {first}. Suggest changes that would protect my {focus}."


if __name__ == "__main__":
    mcp.run(show_banner=False)
