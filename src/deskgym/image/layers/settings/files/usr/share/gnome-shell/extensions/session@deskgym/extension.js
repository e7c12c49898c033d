const { Gdk, GLib, Meta, Shell } = imports.gi;
const Main = imports.ui.main;
const Util = imports.misc.util;
const { covers: Covers, icons: Icons } = imports.misc.extensionUtils.getCurrentExtension().imports;

function ready() {
    Main.overview.hide();
    GLib.file_set_contents(`${GLib.get_user_runtime_dir()}/session-ready`, '');
}

// A program that raises itself after a drop, as GIMP does, gets no focus: its request has an old time.
// Keys would go on to a window that can no longer be seen.
function focusWhatHidesTheFocus() {
    const focused = global.display.focus_window;
    const stack = global.display.sort_windows_by_stacking(global.workspace_manager.get_active_workspace().list_windows());
    const above = stack.includes(focused) ? stack.slice(stack.indexOf(focused) + 1) : [];
    const hiding = above.filter(window => window.window_type === Meta.WindowType.NORMAL && !window.minimized
        && !window.is_above() && window.get_frame_rect().contains_rect(focused.get_frame_rect()));
    if (hiding.length)
        Main.activateWindow(hiding.pop());
    return GLib.SOURCE_REMOVE;
}

function enable() {
    const terminal = global.display.grab_accelerator('<Control><Alt>t', Meta.KeyBindingFlags.NONE);
    Main.wm.allowKeybinding(Meta.external_binding_name_for_action(terminal), Shell.ActionMode.NORMAL);
    global.display.connect('accelerator-activated', (_display, action) => {
        if (action === terminal)
            Util.spawn(['gnome-terminal']);
    });

    // A window that opens late would otherwise stay behind, with an "is ready" banner: a matter of timing.
    global.display.connect('window-demands-attention', (_display, window) => Main.activateWindow(window));
    global.display.connect('restacked', () => GLib.idle_add(GLib.PRIORITY_DEFAULT_IDLE, focusWhatHidesTheFocus));

    // Mutter 43 clears a window's damage without waiting for the X server, and reads its pixels on another
    // connection. What is drawn between the reading and the clearing would never reach the screen.
    global.stage.connect_after('before-paint', () => Gdk.Display.get_default().sync());

    Covers.mark();
    Icons.show();

    if (Main.layoutManager._startingUp)
        Main.layoutManager.connect('startup-complete', ready);
    else
        ready();
}

function disable() {}
