<openbox_config xmlns="http://openbox.org/3.4/rc">
  <theme>
    <name>deskgym</name>
    <titleLayout>LIMC</titleLayout>
    <animateIconify>no</animateIconify>
    <font place="ActiveWindow"><name>Cantarell</name><size>10</size><weight>bold</weight></font>
    <font place="InactiveWindow"><name>Cantarell</name><size>10</size><weight>bold</weight></font>
  </theme>
  <margins><top>32</top><left>70</left></margins>
  <desktops><number>1</number></desktops>
  <applications>
    <application class="*"><focus>yes</focus></application>
    <application type="normal"><position force="yes"><x>center</x><y>center</y></position></application>
  </applications>
  <keyboard>
    <keybind key="C-A-t"><action name="Execute"><command>gnome-terminal</command></action></keybind>
    <keybind key="A-F4"><action name="Close"/></keybind>
    <keybind key="A-Tab"><action name="NextWindow"/></keybind>
    <keybind key="A-S-Tab"><action name="PreviousWindow"/></keybind>
    <keybind key="W-Up"><action name="Maximize"/></keybind>
    <keybind key="W-Down"><action name="Unmaximize"/></keybind>
  </keyboard>
  <mouse>
    <context name="Client Titlebar">
      <mousebind button="Left" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
      <mousebind button="Right" action="Press"><action name="Focus"/><action name="Raise"/></mousebind>
    </context>
    <context name="Titlebar">
      <mousebind button="Left" action="Drag"><action name="Move"/></mousebind>
      <mousebind button="Left" action="DoubleClick"><action name="ToggleMaximize"/></mousebind>
    </context>
    <context name="Top Right Bottom Left TLCorner TRCorner BRCorner BLCorner">
      <mousebind button="Left" action="Drag"><action name="Resize"/></mousebind>
    </context>
    <context name="Iconify"><mousebind button="Left" action="Click"><action name="Iconify"/></mousebind></context>
    <context name="Maximize"><mousebind button="Left" action="Click"><action name="ToggleMaximize"/></mousebind></context>
    <context name="Close"><mousebind button="Left" action="Click"><action name="Close"/></mousebind></context>
  </mouse>
</openbox_config>
