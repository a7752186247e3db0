"""What a model's tokens cost."""

from functools import cache
from typing import NamedTuple


class Price(NamedTuple):
    """US dollars for one token."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return self.input * input_tokens + self.output * output_tokens


@cache
def price_of(name: str, endpoint: str) -> Price | None:
    """The list price from genai-prices' bundled table: the endpoint's own where it is known, else the maker's."""
    if not endpoint:
        return Price(0.0, 0.0)
    from genai_prices import Usage, calc_price

    for url in (endpoint, None):
        try:
            found = calc_price(Usage(input_tokens=1000, output_tokens=1000), name, provider_api_url=url)
        except (LookupError, ValueError):
            continue
        return Price(float(found.input_price) / 1000, float(found.output_price) / 1000)
    return None
