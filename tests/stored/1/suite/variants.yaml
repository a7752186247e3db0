counted:
  item: What to order.
  count: {rename: quantity, minimum: 1}
