"""A small MCP server, with terse descriptions. notebooks/08-from-your-server.ipynb improves them."""

from datetime import date
from typing import Annotated, Literal

from mcp.server.mcpserver import MCPServer
from pydantic import Field

server = MCPServer("rooms", instructions="You book an office's meeting rooms. Today is Monday, 1 March 2027.")
bookings: dict[str, str] = {}


@server.tool()
def book_room(
    topic: Annotated[str, Field(description="Topic")],
    day: date,
    people: Annotated[int, Field(ge=1, le=20, description="People")],
    equipment: Literal["projector", "whiteboard", "video_link"] | None = None,
) -> str:
    """Book a meeting room."""
    code = f"B-{len(bookings) + 1}"
    bookings[code] = f"{topic} on {day}, for {people}, with {equipment or 'no equipment'}"
    return code


@server.tool()
def cancel_booking(booking_code: str) -> str:
    """Cancel a booking."""
    return f"Cancelled: {bookings.pop(booking_code)}" if booking_code in bookings else "There is no such booking."


if __name__ == "__main__":
    server.run()
