"""Alibaba Cloud's ECS, which itself releases a machine at its expiry."""

import json
import time
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from deskgym.core.errors import DeskgymError, HarnessError, HostError
from deskgym.providers.clouds.base import IMAGE_SECONDS, NAME_TAG, Instance, Order, Refusal, State
from deskgym.providers.clouds.ecs import EcsProvider
from deskgym.providers.machines.base import switch, until

_STATES: dict[str, State] = {"Pending": "starting", "Starting": "starting", "Running": "running"}
_SOONEST_RELEASE_SECONDS = 32 * 60  # Half an hour, after rounding down to the minute.


def _instance(raw: Any) -> Instance:
    tags = {tag.tag_key: tag.tag_value for tag in (raw.tags.tag if raw.tags else ())}
    locks = raw.operation_locks.lock_reason if raw.operation_locks else ()
    state = "gone" if any(it.lock_reason == "Recycling" for it in locks) else _STATES.get(raw.status, "stopped")
    private = next(iter(raw.vpc_attributes.private_ip_address.ip_address), "")
    public = next(iter(raw.public_ip_address.ip_address), "") or (raw.eip_address.ip_address if raw.eip_address else "")
    return Instance(raw.instance_id, state, tags, private, public or "")


class AliyunProvider(EcsProvider):
    name, sdk = "aliyun", "alibabacloud_ecs20140526"
    required = ("ACCESS_KEY_ID", "ACCESS_KEY_SECRET", "REGION")
    for_launch = ("INSTANCE_TYPE", "VSWITCH_ID", "SECURITY_GROUP_ID")
    busy, absent = "IncorrectInstanceStatus", "InvalidInstanceId.NotFound"
    minutes = 60

    def __init__(self, image: str = "", region: str | None = None) -> None:
        super().__init__(image, region)
        self.public |= not switch("ALIYUN_USE_PRIVATE_IP", True)

    @cached_property
    def _client(self) -> Any:
        from alibabacloud_ecs20140526.client import Client
        from alibabacloud_tea_openapi.models import Config

        endpoint = urlsplit(self.endpoint or f"https://ecs.{self.region}.aliyuncs.com")
        keys = {name.lower(): self.setting(name) for name in ("ACCESS_KEY_ID", "ACCESS_KEY_SECRET")}
        place = {"region_id": self.region, "endpoint": endpoint.netloc, "protocol": endpoint.scheme}
        return Client(Config(**keys, **place, read_timeout=60_000, connect_timeout=10_000))

    def _call(self, action: str, **fields: object) -> Any:
        from alibabacloud_ecs20140526 import models

        request = getattr(models, f"{action.title().replace('_', '')}Request")(**fields)
        return getattr(self._client, action)(request).body

    def _refusal(self, error: Exception) -> DeskgymError | None:
        from alibabacloud_tea_openapi.exceptions import AlibabaCloudException
        from darabonba.exceptions import RetryError, UnretryableException

        if isinstance(error, AlibabaCloudException):
            return Refusal(int(error.status_code or 500), str(error.code), str(error.message))
        silent = isinstance(error, RetryError | UnretryableException)
        return HarnessError(f"Alibaba Cloud does not answer: {error}") if silent else None

    def _run(self, order: Order, *, dry_run: bool) -> Any:
        from alibabacloud_ecs20140526 import models

        release = order.expires and max(order.expires, int(time.time()) + _SOONEST_RELEASE_SECONDS)
        return self._call(
            "run_instances",
            dry_run=dry_run,
            client_token=order.name,
            region_id=self.region,
            instance_name=order.name,
            image_id=order.image,
            instance_type=self.setting("INSTANCE_TYPE"),
            v_switch_id=self.setting("VSWITCH_ID"),
            security_group_id=self.setting("SECURITY_GROUP_ID"),
            resource_group_id=self.setting("RESOURCE_GROUP_ID") or None,
            instance_charge_type="PostPaid",
            spot_strategy="SpotAsPriceGo" if self.spot else "NoSpot",
            internet_charge_type="PayByTraffic",
            internet_max_bandwidth_out=10 if order.public else 0,
            system_disk=models.RunInstancesRequestSystemDisk(category="cloud_essd"),
            auto_release_time=f"{datetime.fromtimestamp(release, UTC):%Y-%m-%dT%H:%M:00Z}" if release else None,
            tag=[models.RunInstancesRequestTag(key=key, value=value) for key, value in order.tags.items()],
        )

    def _room(self) -> int | None:
        names = [f"{end}-{'spot' if self.spot else 'postpaid'}-instance-vcpu-count" for end in ("max", "used")]
        with self._unless("Forbidden"):  # `doctor` then says that the quota is not known.
            found = self._call("describe_account_attributes", region_id=self.region, attribute_name=names)
            items = found.account_attribute_items.account_attribute_item
            values = {it.attribute_name: int(each.value) for it in items for each in it.attribute_values.value_item}
            types = self._call("describe_instance_types", instance_types=[self.setting("INSTANCE_TYPE")])
            for kind in types.instance_types.instance_type if len(values) == len(names) else ():
                return (values[names[0]] - values[names[1]]) // int(kind.cpu_core_count)
        return None

    def _create(self, order: Order) -> str:
        return str(self._run(order, dry_run=False).instance_id_sets.instance_id_set[0])

    def _page(self, **wanted: object) -> tuple[list[Instance], str | None]:
        page = self._call("describe_instances", region_id=self.region, **wanted)
        return list(map(_instance, page.instances.instance)), page.next_token

    def _instances(self, name: str = "") -> list[Instance]:
        from alibabacloud_ecs20140526 import models

        return self._listed(tag=[models.DescribeInstancesRequestTag(key=NAME_TAG, value=name or None)])

    def _describe(self, instance: str) -> Instance | None:
        return next(iter(self._listed(instance_ids=json.dumps([instance]))), None)

    def _delete(self, instance: str) -> None:
        self._call("delete_instance", instance_id=instance, force=True)

    def _save(self, instance: str, name: str) -> str:
        image = str(self._call("create_image", region_id=self.region, instance_id=instance, image_name=name).image_id)

        def ready() -> bool:
            found = self._call(
                "describe_images", region_id=self.region, image_id=image, status="Available,CreateFailed"
            )
            if any(each.status != "Available" for each in found.images.image):
                raise HostError(f"Alibaba Cloud could not make the image {image}.")
            return bool(found.images.image)

        until(ready, f"the image {image}", pause=10, seconds=IMAGE_SECONDS)
        return image
