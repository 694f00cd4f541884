/*
 * Debian's kernel has no gpio-sim. This tells it of a 24-pin chip for its gpio-amdpt driver, whose
 * registers are plain words. They lie in a page of the guest's memory that the host can read.
 */
DefinitionBlock ("", "SSDT", 2, "PULSE", "GPIO", 1)
{
    Device (\_SB.PINS)
    {
        Name (_HID, "AMDIF031")
        Name (_CRS, ResourceTemplate () { Memory32Fixed (ReadWrite, 0x20000000, 0x1000) })
    }
}
