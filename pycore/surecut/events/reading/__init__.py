"""From tables of events to arrays and sums. The rest of `events`, its rule aside, takes arrays."""
