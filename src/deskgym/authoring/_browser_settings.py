"""The settings that Chromium's own pages offer, with their defaults.

Chromium writes hundreds of other preferences by itself. It also keeps a setting that was changed and changed back.
The defaults are what `chrome.settingsPrivate.getAllPrefs()` gives on a new desktop.
"""

from collections.abc import Mapping
from typing import Any

_ON = """
    alternate_error_pages.enabled auto_pin_new_tab_groups autofill.credit_card_enabled autofill.payment_cvc_storage
    autofill.profile_enabled bookmark_bar.show_tab_groups browser.custom_chrome_frame browser.enable_spellchecking
    browser.hovercard.image_previews_enabled browser.show_forward_button browser.split_view_drag_and_drop_enabled
    credentials_enable_autosignin credentials_enable_service download_bubble.partial_view_enabled
    everything_menu.pinned_to_tabstrip homepage_is_newtabpage omnibox.keyword_space_triggering_enabled
    organizer_panel.pinned_to_tabstrip payments.can_make_payment_enabled profile.password_manager_leak_detection
    safebrowsing.enabled safety_hub.unused_site_permissions_revocation.enabled search.suggest_enabled
    settings.a11y.overscroll_history_navigation side_panel.is_right_aligned tab_scroll_buttons.pinned_to_tabstrip
    tab_search.pinned_to_tabstrip translate.enabled webkit.webprefs.encrypted_media_enabled
"""
_OFF = """
    accessibility.captions.live_caption_enabled bookmark_bar.show_on_all_tabs browser.ctrl_tab_mru
    browser.pin_split_tab_button browser.show_home_button download.prompt_for_download enable_do_not_track
    https_only_mode_enabled plugins.always_open_pdf_externally safebrowsing.enhanced
    safebrowsing.scout_reporting_enabled settings.a11y.caretbrowsing.enabled settings.a11y.focus_highlight
    spellcheck.use_spelling_service url_keyed_anonymized_data_collection.enabled vertical_tabs.enabled
"""
_DEFAULTS: dict[str, object] = {
    **dict.fromkeys(_ON.split(), True),
    **dict.fromkeys(_OFF.split(), False),
    "bookmark_bar.visibility_state": 1,
    "download.default_directory": "/home/user/Downloads",
    "extensions.theme.id": "",
    "extensions.theme.system_theme": 1,
    "homepage": "",
    "intl.selected_languages": "en-US,en",
    "partition.default_zoom_level.x": 0,
    "profile.cookie_controls_mode": 1,
    "session.restore_on_startup": 5,
    "session.startup_urls": [],
    "webkit.webprefs.default_font_size": 16,
    "webkit.webprefs.fonts.fixed.Zyyy": "Monospace",
    "webkit.webprefs.fonts.sansserif.Zyyy": "Arial",
    "webkit.webprefs.fonts.serif.Zyyy": "Times New Roman",
    "webkit.webprefs.fonts.standard.Zyyy": "Times New Roman",
    "webkit.webprefs.minimum_font_size": 0,
}
_FOR_ALL_SITES = "profile.default_content_setting_values."  # Numbers, which Chromium does take away again.


def changed_settings(preferences: Mapping[str, Any]) -> dict[str, Any]:
    """The preferences that a person can set, and that are not at their defaults."""
    return {
        name: value
        for name, value in preferences.items()
        if value != _DEFAULTS.get(name, value) or (name.startswith(_FOR_ALL_SITES) and type(value) is int)
    }
