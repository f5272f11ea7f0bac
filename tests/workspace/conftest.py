import pytest

from tests.workspace.shop import Shop


@pytest.fixture(params=["python", "go"])
def shop(request, tmp_path):
    shop = Shop(tmp_path, request.param)
    shop.worker("bill", "Shop.Bank.charge")
    shop.worker("mail")
    shop.convert()
    return shop
