"""The user's proxies."""

from deskgym.osworld.proxies import ProxyInfo, ProxyPool, get_global_proxy_pool, init_proxy_pool

__all__ = ["ProxyInfo", "ProxyPool", "get_global_proxy_pool", "init_proxy_pool"]
