# Describe the nested values, and say in words what the schema's if/then says.
explained:
  create_order.items: One entry for each different product.
  create_order.items[].sku: Product code, such as CLIP-9.
  create_order.items[].quantity: How many of this product.
  create_order.shipping: Where and how fast to deliver.
  create_order.shipping.city: Name of the delivery city.
  create_order.shipping.method: Use standard unless the user asks for faster delivery.
  list_orders.filterType: Use date for a period of time, and status for a state such as shipped.
  list_orders.dateFrom: First day, as YYYY-MM-DD. Give it only when filterType is date.
  list_orders.dateTo: Last day, as YYYY-MM-DD. Give it only when the period has an end.
  list_orders.status: State of the orders. Give it only when filterType is status.
