"""Outcomes and statistics. Nothing here touches the network or a key."""
