# Say when each tool applies, and what to supply when the user doesn't spell it out.
guided:
  get_forecast: Get the weather forecast. Call this for today or the coming days.
  get_forecast.city: City name alone. Use the user's home city if they name none.
  get_forecast.days: Number of days to cover, counting today as 1.
  get_forecast.units: Use celsius unless the user asks for Fahrenheit.
  get_history: Get the weather of a past day. Call this only for a day before today.
  get_history.city: City name alone. Use the user's home city if they name none.
  get_history.date: The past day, as YYYY-MM-DD.
