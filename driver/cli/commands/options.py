"""The targets' options as flags."""

import argparse
from dataclasses import fields

from tilehist.targets import DEFAULT_TARGET, TARGETS
from tilehist.targets.options import Options, Stage, options_at


def add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        metavar="T",
        help=f"{', '.join(TARGETS)} (default: {DEFAULT_TARGET}, or the target of lowered IR)",
    )


def add_options(parser: argparse.ArgumentParser, *stages: Stage) -> None:
    for option in options_at(*stages):
        flag = "--" + option.name.replace("_", "-")
        kind, help = option.metadata["kind"], option.metadata["help"]
        if kind is bool:
            parser.add_argument(flag, action="store_true", help=help)
        else:
            metavar = "N" if kind is int else "NAME"
            parser.add_argument(flag, metavar=metavar, type=kind, default=option.default, help=help)


def options_of(args: argparse.Namespace) -> Options:
    return Options(**{o.name: getattr(args, o.name) for o in fields(Options) if o.name in args})
