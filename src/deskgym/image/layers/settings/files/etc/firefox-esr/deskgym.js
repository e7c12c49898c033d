pref("browser.disableResetPrompt", true);
pref("browser.startup.couldRestoreSession.count", -1);
pref("general.smoothScroll", false);
pref("network.captive-portal-service.enabled", false);
