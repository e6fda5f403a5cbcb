"""The data sets. data/README.md gives each one's source, licence and limits."""

import io
import zipfile

import pandas as pd

from biaslab.paths import kit_path


def baby_names() -> pd.DataFrame:
    """US births by `year, name, sex, count`, from 1880 to 2024. `sex` is `F` or `M`, as on the birth record."""
    with zipfile.ZipFile(kit_path("data", "names.zip")) as archive:
        years = {
            # Na, Nan and True are names, so nothing is read as missing or as a truth value.
            int(file[3:7]): pd.read_csv(
                io.BytesIO(archive.read(file)), names=["name", "sex", "count"], dtype={"name": str}, na_filter=False
            )
            for file in sorted(archive.namelist())
        }
    return pd.concat(years, names=["year"]).reset_index("year").reset_index(drop=True)
