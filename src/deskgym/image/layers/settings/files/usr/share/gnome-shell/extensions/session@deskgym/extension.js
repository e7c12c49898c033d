const { Gdk, GLib, Meta, Shell } = imports.gi;
const Main = imports.ui.main;
const Util = imports.misc.util;
const { covers: Covers, icons: Icons } = imports.misc.extensionUtils.getCurrentExtension().imports;

function ready() {
    Main.overview.hide();
    GLib.file_set_contents(`${GLib.get_user_runtime_dir()}/session-ready`, '');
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
