system: Take orders.
presence_only: [note]
