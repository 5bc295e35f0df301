#include "base/message.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

neap_status message_fail(char message[MESSAGE_SIZE], neap_status status, const char *format, ...) {
  char written[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(written, sizeof written, format, arguments);
  va_end(arguments);
  memcpy(message, written, sizeof written);
  return status;
}
