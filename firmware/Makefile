# Builds the ECG sketch for an Uno or a Nano. Needs Debian's gcc-avr, avr-libc and arduino-core-avr.
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr
OUT ?= ../build/firmware

CORE := $(ARDUINO)/cores/arduino
CORE_PARTS := main.cpp abi.cpp HardwareSerial.cpp HardwareSerial0.cpp Print.cpp \
	hooks.c wiring.c wiring_analog.c wiring_digital.c
# The core uses DECIMAL_DIG, which Debian's avr-g++ does not define for C++.
FLAGS := -mmcu=atmega328p -DF_CPU=16000000L -Os -ffunction-sections -fdata-sections \
	-I$(CORE) -I$(ARDUINO)/variants/standard
CXX_FLAGS := $(FLAGS) -DDECIMAL_DIG=9 -std=gnu++11 -fno-exceptions -fno-threadsafe-statics

$(OUT)/pulsegate_ecg.hex: $(OUT)/pulsegate_ecg.elf
	avr-objcopy -O ihex -R .eeprom $< $@

$(OUT)/pulsegate_ecg.elf: $(OUT)/sketch.o $(CORE_PARTS:%=$(OUT)/%.o)
	avr-gcc $(FLAGS) -Wl,--gc-sections $^ -o $@

$(OUT)/sketch.o: pulsegate_ecg/pulsegate_ecg.ino | $(OUT)
	avr-g++ $(CXX_FLAGS) -Wall -Wextra -Werror -x c++ -c $< -o $@

$(OUT)/%.cpp.o: $(CORE)/%.cpp | $(OUT)
	avr-g++ $(CXX_FLAGS) -c $< -o $@

$(OUT)/%.c.o: $(CORE)/%.c | $(OUT)
	avr-gcc $(FLAGS) -std=gnu11 -c $< -o $@

$(OUT):
	mkdir -p $@
