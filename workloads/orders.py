"""A pandas job: parse, clean, join, group and format a table of orders."""

import io

import numpy as np
import pandas as pd

ORDERS, CUSTOMERS = 200_000, 2_000


def load() -> pd.DataFrame:
    random = np.random.default_rng(1)
    columns = {"customer": random.integers(0, CUSTOMERS, ORDERS), "price": random.random(ORDERS).round(2)}
    return pd.read_csv(io.StringIO(pd.DataFrame(columns).to_csv(index=False)))


def main() -> None:
    customers = pd.DataFrame({"customer": range(CUSTOMERS), "name": [f"Customer {n}" for n in range(CUSTOMERS)]})
    orders = load().merge(customers, on="customer")
    orders["label"] = orders["name"].str.lower() + orders["price"].map(" {:.2f}".format)
    largest = orders.groupby("name")[["price", "label"]].apply(lambda group: group.nlargest(3, "price"))
    print(len(largest.to_json()), orders.groupby("customer")["price"].agg(["sum", "median"]).shape)


main()
