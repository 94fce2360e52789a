from decimal import Decimal
from typing import Any


def total(context: dict[str, Any], payload: dict[str, Any]) -> dict[str, Any]:
    orders = payload["orders"]
    return {"total": sum(Decimal(str(order["amount"])) for order in orders), "count": len(orders)}
