"""The routes for observing, files, windows and recording."""

from werkzeug import Request, Response

from deskgym.core.errors import GuestError
from deskgym.osworld.machine import Machine
from deskgym.osworld.protocol.replies import Routes, attachment, body, data, error, failure, required, text


def _size(size: tuple[int, int]) -> Response:
    return data({"width": size[0], "height": size[1]})


def _window_size(machine: Machine, request: Request) -> Response:
    name = required(request.form.get("app_class_name"), "app_class_name", error)
    return _size(size) if (size := machine.window_size(name)) else error(f"No window has the class {name}.", 500)


def _desktop_path(machine: Machine, _: Request) -> Response:
    path = machine.desktop_path()
    return data({"desktop_path": path}) if machine.is_folder(path) else error(f"There is no folder {path}.", 404)


def _wallpaper(machine: Machine, _: Request) -> Response:
    if (picture := machine.wallpaper()) is not None:
        return Response(picture, mimetype="image/png")
    if machine.wallpaper_path():
        return error("The wallpaper's file cannot be read.", 500)
    return error("No wallpaper is set.", 404)


def _file(machine: Machine, request: Request) -> Response:
    path = required(request.form.get("file_path"), "file_path", error)
    try:
        return attachment(machine.desktop.read_file(machine.expand(path)), "application/octet-stream")
    except GuestError as refusal:
        return error(str(refusal), 500 if machine.exists(path) else 404)


def _upload(machine: Machine, request: Request) -> Response:
    path = required(request.form.get("file_path"), "file_path", error)
    if "file_data" not in request.files:
        return error("file_data is required.", 400)
    try:
        machine.write_file(path, content := request.files["file_data"].read())
    except GuestError as refusal:
        return error(str(refusal), 500)
    return text(f"File Uploaded: {len(content)} bytes")


def _list_directory(machine: Machine, request: Request) -> Response:
    path = required(body(request).get("path"), "path", error)
    try:
        return data({"directory_tree": machine.directory_tree(path)})
    except GuestError as refusal:
        if machine.is_folder(path):
            return data({"directory_tree": {"error": str(refusal)}})
        return error(str(refusal), 400)


def _download_file(machine: Machine, request: Request) -> Response:
    url, path = (required(body(request).get(name), name, text) for name in ("url", "path"))
    try:
        return text(f"File downloaded successfully: {machine.download(url, path)} bytes")
    except GuestError as refusal:
        return text(str(refusal), 500)


def _open_file(machine: Machine, request: Request) -> Response:
    path = required(body(request).get("path"), "path", text)
    if not machine.exists(path) and not machine.is_program(path):
        return text(f"There is no file or program {path}.", 404)
    try:
        machine.open_file(path)
    except GuestError as refusal:
        return text(str(refusal), 500)
    return text("File opened and window activated successfully")


def _window(machine: Machine, request: Request) -> Response:
    fields = body(request)
    name = required(fields.get("window_name"), "window_name", text)
    closing = request.path.endswith("close_window")
    act = machine.close_window if closing else machine.activate_window
    if not act(name, bool(fields.get("strict")), bool(fields.get("by_class"))):
        return text("No window matches")
    return text(f"Window {'closed' if closing else 'activated'} successfully")


def _change_wallpaper(machine: Machine, request: Request) -> Response:
    path = required(body(request).get("path"), "path", text)
    if not machine.exists(path):
        return text(f"There is no file {path}.", 404)
    machine.change_wallpaper(path)
    return text("Wallpaper changed successfully")


def _start_recording(machine: Machine, _: Request) -> Response:
    if machine.recording:
        return failure("A recording is already under way.", 400)
    machine.start_recording()
    return data({"status": "success", "message": "Started recording."})


def _end_recording(machine: Machine, _: Request) -> Response:
    if not machine.recording:
        return failure("No recording is under way.", 400)
    return attachment(machine.end_recording(), "video/mp4")


ROUTES: Routes = {
    "/screenshot": ("GET", lambda machine, _: Response(machine.desktop.screenshot(), mimetype="image/png")),
    "/accessibility": ("GET", lambda machine, _: data({"AT": machine.accessibility_tree()})),
    "/terminal": ("GET", lambda machine, _: data({"output": machine.terminal_output(), "status": "success"})),
    "/platform": ("GET", lambda machine, _: text(machine.platform)),
    "/cursor_position": ("GET", lambda machine, _: data(machine.cursor_position())),
    "/screen_size": ("POST", lambda machine, _: _size(machine.desktop.size)),
    "/window_size": ("POST", _window_size),
    "/desktop_path": ("POST", _desktop_path),
    "/wallpaper": ("POST", _wallpaper),
    "/file": ("POST", _file),
    "/setup/upload": ("POST", _upload),
    "/list_directory": ("POST", _list_directory),
    "/setup/download_file": ("POST", _download_file),
    "/setup/open_file": ("POST", _open_file),
    "/setup/activate_window": ("POST", _window),
    "/setup/close_window": ("POST", _window),
    "/setup/change_wallpaper": ("POST", _change_wallpaper),
    "/start_recording": ("POST", _start_recording),
    "/end_recording": ("POST", _end_recording),
}
