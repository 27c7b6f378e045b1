"""The state that a run starts from: a new one, or that of the same campaign in its folder."""

import json
import secrets
from dataclasses import asdict
from typing import Any

from msgspec.structs import replace

from ...model import InputError
from ..store.folder import Store
from ..store.settings import MAY_CHANGE, Settings
from ..store.state import State


def opened(store: Store, settings: Settings, facts: dict[str, Any]) -> State:
    state = store.load()
    given = asdict(settings)
    if settings.seed is None:
        given["seed"] = state.settings.get("seed", 0) if state else secrets.randbelow(10**9)
    given = json.loads(json.dumps(given.pop("setup") | given | facts))
    for name, value in given.items():
        if state and name not in MAY_CHANGE and state.settings.get(name) != value:
            message = f"holds a campaign whose {name} is {state.settings.get(name)}, not {value}"
            raise InputError(
                f"{message}: repeat its options, or choose another --out", path=str(store.folder)
            )
    state = replace(state, settings=given, is_complete=False) if state else State(given)
    store.save(state)
    return state
