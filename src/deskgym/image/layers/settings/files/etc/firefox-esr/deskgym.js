pref("accessibility.enable_all_cache_domains", true);
pref("browser.disableResetPrompt", true);
pref("browser.startup.couldRestoreSession.count", -1);
pref("general.smoothScroll", false);
pref("network.captive-portal-service.enabled", false);
pref("security.dialog_enable_delay", 0);
pref("security.notification_enable_delay", 0);
