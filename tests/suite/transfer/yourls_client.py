"""Drives a server through pyourls3. Takes its address and an API token."""

import sys

from pyourls3 import Yourls
from pyourls3.exceptions import Pyourls3APIError, Pyourls3URLAlreadyExistsError

address, token = sys.argv[1:]


def failure(call, *args, **options):
    try:
        call(*args, **options)
    except Pyourls3APIError as error:
        return error
    raise AssertionError(f"{call.__name__}{args} did not fail")


assert failure(Yourls, address, key="wrong").code == 403
client = Yourls(address, key=token)

named = client.shorten("https://example.com/menu", keyword="menu", title="Café")
assert named["shorturl"] == f"{address}/menu"
assert client.expand("menu") == "https://example.com/menu"
assert client.url_stats("menu")["title"] == "Café"

plain = client.shorten("https://example.org/map?a=1&b=2")
assert client.expand(plain["shorturl"]) == "https://example.org/map?a=1&b=2"
assert client.stats() == {"total_links": 2, "total_clicks": 0}

again = failure(client.shorten, "https://example.org/map?a=1&b=2")
assert isinstance(again, Pyourls3URLAlreadyExistsError)
assert failure(client.shorten, "https://example.org/", keyword="menu").code == "error:keyword"
assert failure(client.expand, "absent").code == "error:not_found"
assert failure(client.url_stats, "absent").code == "error:not_found"
