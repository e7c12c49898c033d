"""What the ECS of Alibaba Cloud and that of Volcengine share."""

from abc import abstractmethod
from typing import Any

from deskgym.providers.clouds.base import CloudProvider, Instance, Order
from deskgym.providers.machines.base import until


class EcsProvider(CloudProvider):
    busy: str
    """The code of its refusal to delete an instance that is still being made."""
    absent: str
    """That of its refusal to delete one that is gone."""

    @abstractmethod
    def _call(self, action: str, **fields: object) -> Any: ...

    @abstractmethod
    def _run(self, order: Order, *, dry_run: bool) -> Any: ...

    @abstractmethod
    def _page(self, **wanted: object) -> tuple[list[Instance], str | None]:
        """Some instances, and the token for those that follow."""

    def _try(self, order: Order) -> None:
        with self._unless("DryRunOperation"):
            self._run(order, dry_run=True)

    def _listed(self, **wanted: object) -> list[Instance]:
        found, token = [], None
        while True:
            instances, token = self._page(max_results=100, next_token=token, **wanted)
            found += instances
            if not token:
                return found

    def _terminate(self, instance: str) -> None:
        def deleted() -> bool:
            with self._unless(self.busy):
                with self._unless(self.absent):
                    self._delete(instance)
                return True
            return False

        until(deleted, f"{instance} to be deleted", pause=2)

    def _delete(self, instance: str) -> None:
        self._call("delete_instance", instance_id=instance)

    def _power(self, instance: str, on: bool) -> None:
        self._call("start_instance" if on else "stop_instance", instance_id=instance)
