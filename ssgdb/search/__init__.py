"""From a query to ranked shots: searchers, fusion, propagation; and scoring runs."""
