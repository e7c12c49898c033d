<openbox_menu xmlns="http://openbox.org/3.4/menu">
  <menu id="root-menu" label="Applications">
    <item label="Google Chrome"><action name="Execute"><command>google-chrome</command></action></item>
    <item label="Firefox"><action name="Execute"><command>firefox-esr</command></action></item>
    <item label="Thunderbird"><action name="Execute"><command>thunderbird</command></action></item>
    <item label="Visual Studio Code"><action name="Execute"><command>code</command></action></item>
    <item label="VLC"><action name="Execute"><command>vlc</command></action></item>
    <item label="LibreOffice Writer"><action name="Execute"><command>libreoffice --writer</command></action></item>
    <item label="LibreOffice Calc"><action name="Execute"><command>libreoffice --calc</command></action></item>
    <item label="LibreOffice Impress"><action name="Execute"><command>libreoffice --impress</command></action></item>
    <item label="GIMP"><action name="Execute"><command>gimp</command></action></item>
    <item label="Files"><action name="Execute"><command>nautilus</command></action></item>
    <item label="Terminal"><action name="Execute"><command>gnome-terminal</command></action></item>
    <item label="Settings"><action name="Execute"><command>gnome-control-center</command></action></item>
    <separator/>
    <menu id="client-list-combined-menu"/>
  </menu>
</openbox_menu>
