# Each tool says when to call it and what it returns. Each parameter says what to supply.
careful:
  get_contact: Look up one person. Call this when the user gives an email and wants details. Returns the contact.
  get_contact.email: The person's email address.
  search_contacts: Find people. Call this when the user asks who works at a company. Returns contacts.
  search_contacts.company: Company name as the user wrote it.
  search_contacts.limit: Most people to return. Omit unless the user gives a number.
  create_contact: Save a new person. Call this when the user wants to add someone. Returns the contact.
  create_contact.name: The person's full name.
  create_contact.email: Their email address. Never make one up.
  list_deals: List deals. Call this when the user wants to see deals, not change them. Returns the deals.
  list_deals.stage: Stage to show. Omit for all deals.
  create_deal: Open a new deal. Call this when the user has a new sales opportunity. Returns its id.
  create_deal.company: Name of the buying company.
  create_deal.amount: "Value in dollars, in full: 2k is 2000."
  update_deal: Change a deal's stage. Call this when a deal has moved on, closed or failed. Returns the deal.
  update_deal.deal_id: The deal's id, such as D-100.
  update_deal.stage: "New stage: won if signed, lost if declined."
  log_call: Record a phone call. Call this when the user has already spoken to someone. Returns the entry.
  log_call.email: Email address of the person called.
  log_call.minutes: Length of the call in minutes.
  add_reminder: Schedule a follow-up. Call this when the user plans to contact someone later. Returns the reminder.
  add_reminder.email: Email address of the person to contact.
  add_reminder.due: Day of the follow-up, as YYYY-MM-DD.
