"""How a campaign's experience bends the options that its cases are drawn with."""

from dataclasses import dataclass, replace

from .choices import Choices
from .options import Feature, Options


@dataclass(frozen=True, slots=True)
class Avoided:
    """A shape of case that keeps hitting one bug."""

    flag_sets: frozenset[tuple[str, ...]]
    features: frozenset[Feature]
    dropped: Feature
    percent: int
    """Of the cases with such flags and these features, how many lose the one feature. Never all."""


@dataclass(frozen=True, slots=True)
class Favoured:
    """Options that made the scheduler do something rare."""

    flags: tuple[str, ...]
    options: Options


@dataclass(frozen=True, slots=True)
class Steering:
    avoided: tuple[Avoided, ...] = ()
    favoured: tuple[Favoured, ...] = ()
    favoured_percent: int = 0
    debug_percent: int = 0
    """Of the cases, how many get debug values whatever was drawn."""

    def under(self, flags: tuple[str, ...]) -> "Steering":
        return replace(
            self,
            avoided=tuple(shape for shape in self.avoided if flags in shape.flag_sets),
            favoured=tuple(entry for entry in self.favoured if entry.flags == flags),
        )

    def bend(self, choices: Choices, options: Options) -> Options:
        if self.favoured and choices.percent(self.favoured_percent):
            options = _crossed(choices, choices.pick(self.favoured).options, options)
        if self.debug_percent and choices.percent(self.debug_percent):
            options = replace(options, features=options.features | {Feature.DEBUG_VALUES})
        for shape in self.avoided:
            if shape.features <= options.features and choices.percent(shape.percent):
                options = Options.of(
                    options.features - {shape.dropped}, options.nodes, options.spills
                )
        return options


def _crossed(choices: Choices, favoured: Options, drawn: Options) -> Options:
    """Mostly the first, so that the rare path is met by other features than last time."""
    features = {f for f in Feature if f in (drawn if choices.percent(25) else favoured).features}
    return Options.of(features, max(favoured.nodes, drawn.nodes), favoured.spills)
