// Shows ~/Desktop on the background; a double click opens an icon. It lives in the shell, since the usual
// extension is a program of its own with a window the size of the screen.
const { Atk, Clutter, Gio, GLib, Pango, St } = imports.gi;
const Main = imports.ui.main;
const Menus = imports.misc.extensionUtils.getCurrentExtension().imports.menus;

const WIDTH = 120, HEIGHT = 112, ICON = 56, MARGIN = 8, DOUBLE_CLICK_MS = 400;
const STYLE = 'color: white; text-shadow: 0 1px 2px black; font-size: 10pt; text-align: center; border-radius: 6px;';
const ATTRIBUTES = 'standard::name,standard::display-name,standard::icon,standard::is-hidden,standard::is-backup';

let layer, monitor, pending = 0;

function entries(folder) {
    if (folder.query_file_type(Gio.FileQueryInfoFlags.NONE, null) !== Gio.FileType.DIRECTORY)
        return [];
    const children = folder.enumerate_children(ATTRIBUTES, Gio.FileQueryInfoFlags.NONE, null);
    const found = [];
    for (let info; (info = children.next_file(null));) {
        if (!info.get_is_hidden() && !info.get_is_backup())
            found.push(info);
    }
    children.close(null);
    return found.sort((one, other) => one.get_display_name().localeCompare(other.get_display_name()));
}

function makeIcon(file, info) {
    const shortcut = info.get_name().endsWith('.desktop') && Gio.DesktopAppInfo.new_from_filename(file.get_path());
    const name = shortcut ? shortcut.get_name() : info.get_display_name();
    const icon = new St.BoxLayout({
        vertical: true, reactive: true, width: WIDTH, height: HEIGHT, clip_to_allocation: true, style: STYLE,
        accessible_name: name, accessible_role: Atk.Role.ICON,
    });
    icon.add_child(new St.Icon({ gicon: shortcut && shortcut.get_icon() || info.get_icon(), icon_size: ICON }));
    const label = new St.Label({ text: name });
    label.clutter_text.set({ line_wrap: true, line_wrap_mode: Pango.WrapMode.WORD_CHAR });
    icon.add_child(label);

    const open = () => {
        const context = global.create_app_launch_context(0, -1);
        if (shortcut)
            shortcut.launch([], context);
        else
            Gio.AppInfo.launch_default_for_uri(file.get_uri(), context);
    };
    let pressed = -Infinity;
    icon.connect('button-press-event', (_icon, event) => {
        for (const each of layer.get_children())
            each.style = STYLE + (each === icon ? 'background-color: rgba(255, 255, 255, 0.25);' : '');
        if (event.get_button() === Clutter.BUTTON_SECONDARY)
            Menus.showIconMenu(file, open, ...event.get_coords());
        if (event.get_button() !== Clutter.BUTTON_PRIMARY)
            return Clutter.EVENT_STOP;
        const double = event.get_time() - pressed < DOUBLE_CLICK_MS;
        pressed = double ? -Infinity : event.get_time();
        if (double)
            open();
        return Clutter.EVENT_STOP;
    });
    return icon;
}

function draw(folder) {
    layer.destroy_all_children();
    const area = Main.layoutManager.getWorkAreaForMonitor(Main.layoutManager.primaryIndex);
    const rows = Math.floor((area.height - MARGIN) / HEIGHT), columns = Math.floor((area.width - MARGIN) / WIDTH);
    entries(folder).slice(0, rows * columns).forEach((info, index) => {
        const icon = makeIcon(folder.get_child(info.get_name()), info);
        icon.set_position(area.x + MARGIN + Math.floor(index / rows) * WIDTH, area.y + MARGIN + index % rows * HEIGHT);
        layer.add_child(icon);
    });
    hideCovered();
}

// Everything of the shell's in the accessibility tree counts as lying above the windows.
function hideCovered() {
    const icons = layer.get_children();
    if (!icons.length)
        return;
    const windows = global.workspace_manager.get_active_workspace().list_windows();
    const boxes = windows.filter(each => each.showing_on_its_workspace()).map(each => each.get_frame_rect());
    for (const icon of icons) {
        const x = icon.fixed_x + WIDTH / 2, y = icon.fixed_y + HEIGHT / 2;
        icon.visible = !boxes.some(box => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height);
    }
}

function show() {
    const folder = Gio.File.new_for_path(`${GLib.get_home_dir()}/Desktop`);
    const redraw = () => {
        pending ||= GLib.timeout_add(GLib.PRIORITY_DEFAULT, 30, () => {
            pending = 0;
            draw(folder);
            return GLib.SOURCE_REMOVE;
        });
    };
    Menus.extendBackgroundMenu(folder);
    layer = new St.Widget();
    Main.layoutManager._backgroundGroup.add_child(layer);
    monitor = folder.monitor_directory(Gio.FileMonitorFlags.NONE, null);
    monitor.connect('changed', (_monitor, _file, _other, event) => {
        if (event !== Gio.FileMonitorEvent.CHANGED)
            redraw();
    });
    global.display.connect('workareas-changed', redraw);
    global.stage.connect('after-paint', hideCovered);
    redraw();
}
