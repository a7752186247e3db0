system: You are a travel assistant. Today is Monday, 1 March 2027.
