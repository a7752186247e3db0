# Text replaces a description. A mapping sets schema keywords.

# Say in words what each value looks like.
explicit:
  search_flights.origin: Three-letter IATA code of the departure airport.
  search_flights.destination: Three-letter IATA code of the arrival airport.
  search_flights.date: Day of departure, as YYYY-MM-DD.
  search_flights.passengers: Number of people flying, counting the user if they fly too.
  search_flights.cabin: Cabin class. Use economy unless the user asks for another.

# Keep the terse words, and say it in schema keywords.
keywords:
  search_flights.origin: {pattern: "^[A-Z]{3}$", examples: [SLC]}
  search_flights.destination: {pattern: "^[A-Z]{3}$", examples: [CLT]}
  search_flights.date: {format: date}
  search_flights.passengers: {minimum: 1, maximum: 9}
