"""Options that mean the same in every command."""

from typing import Annotated

from cyclopts import Parameter

TableName = Annotated[
    str,
    Parameter(
        help="A file, - for standard input, or an example: "
        "landsat, landsat-start, synthetic-vapours.",
        allow_leading_hyphen=True,
    ),
]
MethodName = Annotated[str, Parameter(help="The sampler; `acs plugins` lists them.")]
ClassifierName = Annotated[str, Parameter(help="The classifier; `acs plugins` lists them.")]
MainParameter = Annotated[
    float | None, Parameter(help="The classifier's main setting, such as K or the smoothing.")
]
Columns = Annotated[
    tuple[str, ...],
    Parameter(help="Use only this feature, by name or 0-based position. May be repeated."),
]
Folds = Annotated[int, Parameter(help="The number of cross-validation folds.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same result.")]
Jobs = Annotated[int, Parameter(help="Processes to use; -1 for all cores. Results stay the same.")]
Json = Annotated[bool, Parameter(help="Print JSON in place of the report.", show_default=False)]
