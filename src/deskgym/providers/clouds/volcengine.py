"""Volcengine's ECS. It has no timed release, so an expired machine goes with the next run or `deskgym clean`."""

import json
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from deskgym.core.errors import DeskgymError, HarnessError, HostError
from deskgym.providers.clouds.base import IMAGE_SECONDS, NAME_TAG, Instance, Order, Refusal, State
from deskgym.providers.clouds.ecs import EcsProvider
from deskgym.providers.machines.base import until

_STATES: dict[str, State] = {"RUNNING": "running", "STOPPING": "stopped", "STOPPED": "stopped", "DELETING": "gone"}
_LEAST_DISK_GIB = 30


def _instance(raw: Any) -> Instance:
    private = next((card.primary_ip_address for card in raw.network_interfaces or ()), "")
    public = raw.eip_address.ip_address if raw.eip_address else ""
    state = "gone" if raw.status == "ERROR" else _STATES.get(raw.status, "starting")
    return Instance(raw.instance_id, state, {tag.key: tag.value for tag in raw.tags or ()}, private, public or "")


class VolcengineProvider(EcsProvider):
    name, sdk = "volcengine", "volcenginesdkecs"
    required = ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "REGION")
    for_launch = ("ZONE_ID", "INSTANCE_TYPE", "SUBNET_ID", "SECURITY_GROUP_ID", "DEFAULT_PASSWORD")
    busy, absent = "InvalidInstanceStatus", "NotFound"

    @cached_property
    def _client(self) -> Any:
        from volcenginesdkcore import ApiClient, Configuration
        from volcenginesdkecs import ECSApi

        settings = Configuration()
        settings.ak, settings.sk = self.setting("ACCESS_KEY_ID"), self.setting("SECRET_ACCESS_KEY")
        settings.region = self.region
        if self.endpoint:
            settings.scheme, settings.host = urlsplit(self.endpoint)[:2]
        return ECSApi(ApiClient(settings))

    def _call(self, action: str, **fields: object) -> Any:
        import volcenginesdkecs

        request = getattr(volcenginesdkecs, f"{action.title().replace('_', '')}Request")(**fields)
        return getattr(self._client, action)(request)

    def _refusal(self, error: Exception) -> DeskgymError | None:
        from urllib3.exceptions import HTTPError
        from volcenginesdkcore.rest import ApiException

        if isinstance(error, ApiException):
            try:
                said = json.loads(error.body)["ResponseMetadata"]["Error"]
            except (ValueError, TypeError, KeyError):
                said = {"Code": str(error.reason), "Message": str(error.body or "")}
            return Refusal(error.status or 500, said["Code"], said.get("Message", ""))
        return HarnessError(f"Volcengine does not answer: {error}") if isinstance(error, HTTPError) else None

    def _image(self, image: str) -> Any:
        if not (found := self._call("describe_images", image_ids=[image]).images):
            raise HostError(f"Volcengine has no image {image} in {self.region}.")
        return found[0]

    def _run(self, order: Order, *, dry_run: bool) -> Any:
        import volcenginesdkecs as kinds

        size = max(_LEAST_DISK_GIB, self._image(order.image).size or 0)
        card = {"subnet_id": self.setting("SUBNET_ID"), "security_group_ids": [self.setting("SECURITY_GROUP_ID")]}
        outside = kinds.EipAddressForRunInstancesInput(
            bandwidth_mbps=5, charge_type="PayByTraffic", release_with_instance=True
        )
        return self._call(
            "run_instances",
            dry_run=dry_run,
            client_token=order.name,
            zone_id=self.setting("ZONE_ID"),
            instance_name=order.name,
            image_id=order.image,
            instance_type_id=self.setting("INSTANCE_TYPE"),
            password=self.setting("DEFAULT_PASSWORD"),
            instance_charge_type="PostPaid",
            spot_strategy="SpotAsPriceGo" if self.spot else "NoSpot",
            network_interfaces=[kinds.NetworkInterfaceForRunInstancesInput(**card)],
            eip_address=outside if order.public else None,
            volumes=[kinds.VolumeForRunInstancesInput(volume_type="ESSD_PL0", size=size)],
            tags=[kinds.TagForRunInstancesInput(key=key, value=value) for key, value in order.tags.items()],
        )

    def _room(self) -> None:
        """The dry run tells only whether there is room for one."""

    def _create(self, order: Order) -> str:
        return str(self._run(order, dry_run=False).instance_ids[0])

    def _page(self, **wanted: object) -> tuple[list[Instance], str | None]:
        page = self._call("describe_instances", **wanted)
        return list(map(_instance, page.instances or ())), page.next_token

    def _instances(self, name: str = "") -> list[Instance]:
        from volcenginesdkecs import TagFilterForDescribeInstancesInput

        return self._listed(
            tag_filters=[TagFilterForDescribeInstancesInput(key=NAME_TAG, values=[name] if name else None)]
        )

    def _describe(self, instance: str) -> Instance | None:
        return next(iter(self._listed(instance_ids=[instance])), None)

    def _save(self, instance: str, name: str) -> str:
        image = str(self._call("create_image", instance_id=instance, image_name=name).image_id)

        def ready() -> bool:
            if (status := self._image(image).status) == "error":
                raise HostError(f"Volcengine could not make the image {image}.")
            return bool(status == "available")

        until(ready, f"the image {image}", pause=10, seconds=IMAGE_SECONDS)
        return image
